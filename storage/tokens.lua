-- Token records: 'tokens' maps a name to its record, 'tokens:ids' to its id, and
-- 'tokens:expiry' orders the names by expiry. 'tokens:revision' changes with
-- each revocation, which tells nodes to check the tokens of their streams.
local MAX_PRUNED = 100
local action, name, id = ARGV[1], ARGV[2], ARGV[3]

local function remove(removed)
  redis.call('HDEL', key('tokens'), removed)
  redis.call('HDEL', key('tokens:ids'), removed)
  redis.call('ZREM', key('tokens:expiry'), removed)
end

local holder = redis.call('HGET', key('tokens:ids'), name)
if action == 'revoke' then
  if holder == id then
    remove(name)
    redis.call('SET', key('tokens:revision'), id)
  end
  return {}
end

local now = now_ms()
if holder and holder ~= id and tonumber(redis.call('ZSCORE', key('tokens:expiry'), name)) > now then
  return { 'taken' }
end
redis.call('HSET', key('tokens'), name, ARGV[4])
redis.call('HSET', key('tokens:ids'), name, id)
redis.call('ZADD', key('tokens:expiry'), ARGV[5], name)
for _, expired in ipairs(redis.call('ZRANGEBYSCORE', key('tokens:expiry'), '-inf', digits(now), 'LIMIT', 0, MAX_PRUNED)) do
  remove(expired)
end
return {}
