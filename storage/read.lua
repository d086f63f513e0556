-- Answers with the state, then header and payload of each entry of journal
-- ARGV[1] that ends after ARGV[2], until they unpack to ARGV[3] bytes.
local MAX_ENTRIES, MAX_STEP = 512, 16
local reply = describe(open_log())
local from, room = digits(tonumber(ARGV[2]) + 1), tonumber(ARGV[3])
local read, step = 0, 1
while room > 0 and read < MAX_ENTRIES do
  local entries = redis.call('XRANGE', key(ARGV[1]), from, '+', 'COUNT', step)
  if #entries == 0 then
    break
  end
  for _, entry in ipairs(entries) do
    if room > 0 then
      local last, size = string.match(entry[2][2], '^%d+ %d+ (%d+) %d+ (%d+)')
      reply[#reply + 1] = entry[2][2]
      reply[#reply + 1] = entry[2][4]
      from, room, read = digits(tonumber(last) + 1), room - tonumber(size), read + 1
      step = math.max(1, math.min(MAX_STEP, math.floor(room / tonumber(size))))
    end
  end
end
return reply
