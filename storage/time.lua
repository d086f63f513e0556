-- ARGV is pairs of a journal and a sequence number. Answers with the time of the
-- first entry that ends at or after each, or '0'. Neighbours often name the same entry.
local times, journal, after, last, time = {}, nil, 0, 0, '0'
for i = 1, #ARGV, 2 do
  local seq = tonumber(ARGV[i + 1])
  if ARGV[i] ~= journal or seq <= tonumber(after) or seq > tonumber(last) then
    local entry = redis.call('XRANGE', key(ARGV[i]), ARGV[i + 1], '+', 'COUNT', 1)[1]
    journal, after, last, time = ARGV[i], string.match(entry and entry[2][2] or '0 0 0 0', '^%d+ (%d+) (%d+) (%d+)')
  end
  times[#times + 1] = time
end
return times
