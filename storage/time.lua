-- Answers with the time of the entry of journal ARGV[1] that holds or follows ARGV[2].
local entry = redis.call('XRANGE', key(ARGV[1]), ARGV[2], '+', 'COUNT', 1)[1]
return { entry and string.match(entry[2][2], '^%d+ %d+ %d+ (%d+)') or '0' }
