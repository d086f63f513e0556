if actor ~= NOBODY and not exists('user', actor) then
  return { 'no_actor' }
end
local refusal = ops[ARGV[1]](unpack(ARGV, 3, math.min(#ARGV, 20)))
return refusal and { refusal } or reply
