-- A chat's key names both of its users, so only they can reach it. The ids are
-- in order as numbers, which a double holds too roughly, and Lua compares text by locale.
local function chat_of(one, other)
  local i = 1
  while i < #one and string.byte(one, i) == string.byte(other, i) do
    i = i + 1
  end
  if #one > #other or #one == #other and string.byte(one, i) > string.byte(other, i) then
    one, other = other, one
  end
  return of('chat', one .. ':' .. other)
end

