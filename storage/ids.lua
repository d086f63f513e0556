-- Reserves a millisecond that no other caller gets, as the high bits of new ids.
local tick = math.max(now_ms(), tonumber(redis.call('GET', key('tick')) or 0) + 1)
pass_maxmemory()
redis.call('SET', key('tick'), digits(tick))
return { digits(tick) }
