-- The connections of all nodes. A node holds one lease for all of its own, so
-- idle connections cost Redis nothing.
--   nodes                   node ids by the end of their lease
--   node:N:connections      connection id -> token id
--   node:N:closing          connection id -> why the node must close it
--   node:N:lags             the node's latest report of streams that are behind
--   connections             connection id -> its record
--   connections:token:T     a token's connection ids by age
-- A connection id starts with its node's id and a dash.
local MAX_REAPED = 200
local action, node = ARGV[1], ARGV[2]

local function node_key(of, name)
  return key('node:' .. of .. ':' .. name)
end

local function token_key(token)
  return key('connections:token:' .. token)
end

local function release(of, ids)
  if #ids == 0 then
    return
  end
  local by_token = {}
  for i, token in ipairs(redis.call('HMGET', node_key(of, 'connections'), unpack(ids))) do
    if token then
      by_token[token] = by_token[token] or {}
      table.insert(by_token[token], ids[i])
    end
  end
  for token, own in pairs(by_token) do
    redis.call('ZREM', token_key(token), unpack(own))
  end
  redis.call('HDEL', node_key(of, 'connections'), unpack(ids))
  redis.call('HDEL', node_key(of, 'closing'), unpack(ids))
  redis.call('HDEL', key('connections'), unpack(ids))
end

-- Frees a connection's slot at once, and leaves word for its node.
local function close(id, why)
  local owner = string.match(id, '^[^-]*')
  local token = redis.call('HGET', node_key(owner, 'connections'), id)
  if token then
    redis.call('ZREM', token_key(token), id)
    redis.call('HSET', node_key(owner, 'closing'), id, why)
  end
  return token
end

local live_ids, own_key, all_key = {}, node_key(node, 'connections'), key('connections')

local function acquire(id, name, token, cap, replace, since, record)
  live_ids[name] = live_ids[name] or redis.call('HGET', key('tokens:ids'), name)
  if live_ids[name] ~= token then
    return 'revoked'
  end
  if redis.call('HEXISTS', own_key, id) == 1 then
    return 'ok'
  end
  if cap ~= '0' and redis.call('ZCARD', token_key(token)) >= tonumber(cap) then
    if replace ~= '1' then
      return 'full'
    end
    close(redis.call('ZPOPMIN', token_key(token))[1], 'displaced')
  end
  redis.call('ZADD', token_key(token), since, id)
  redis.call('HSET', own_key, id, token)
  redis.call('HSET', all_key, id, record)
  return 'ok'
end

local actions = {}

function actions.acquire()
  -- A node that was given up for dead must stay on the list, to be reaped again.
  redis.call('ZADD', key('nodes'), 'NX', 0, node)
  local verdicts = {}
  for i = 3, #ARGV, 7 do
    verdicts[#verdicts + 1] = acquire(unpack(ARGV, i, i + 6))
  end
  return verdicts
end

function actions.release()
  release(node, { unpack(ARGV, 3) })
  return {}
end

function actions.close()
  return { close(ARGV[3], 'closed') and 'ok' or 'missing' }
end

-- Renews the lease, reaps part of one dead node, and answers with whether the
-- lease had held, the revision of the tokens and the connections to close.
function actions.beat()
  local now = now_ms()
  local held = tonumber(redis.call('ZSCORE', key('nodes'), node) or 0) > now
  redis.call('ZADD', key('nodes'), digits(now + tonumber(ARGV[3])), node)
  if ARGV[4] ~= '' then
    redis.call('SET', node_key(node, 'lags'), ARGV[4])
  end
  local reaping = 'done'
  local dead = redis.call('ZRANGEBYSCORE', key('nodes'), '-inf', '(' .. digits(now), 'LIMIT', 0, 1)[1]
  if dead then
    local ids = redis.call('HRANDFIELD', node_key(dead, 'connections'), MAX_REAPED)
    release(dead, ids)
    if #ids < MAX_REAPED then
      redis.call('DEL', node_key(dead, 'lags'))
      redis.call('ZREM', key('nodes'), dead)
    end
    reaping = 'more'
  end
  local reply = { held and 'held' or 'lapsed', reaping, redis.call('GET', key('tokens:revision')) or '' }
  for _, value in ipairs(redis.call('HGETALL', node_key(node, 'closing'))) do
    reply[#reply + 1] = value
  end
  return reply
end

pass_maxmemory()
return actions[action]()
