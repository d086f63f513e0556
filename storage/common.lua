-- Shared by every script. KEYS[1] is the prefix of all keys, whose hash tag
-- puts them in one slot. KEYS[2] is there for a Cluster: while the slot moves,
-- its keys are on two servers, and both refuse a call that names two keys
-- that they lack.
local function key(name)
  return KEYS[1] .. name
end

-- KEYS[3], if it is given, stands while a backup reads what the script would change.
if KEYS[3] and redis.call('EXISTS', KEYS[3]) == 1 then
  return redis.error_reply('TRYAGAIN a backup is reading this part of the data')
end

-- Lua would write a large number with an exponent.
local function digits(n)
  return string.format('%d', n)
end

local function now_ms()
  local time = redis.call('TIME')
  return tonumber(time[1]) * 1000 + math.floor(tonumber(time[2]) / 1000)
end

-- Redis checks maxmemory only at a script's first write. Scripts that must
-- work on a full Redis start with one that needs no memory.
local function pass_maxmemory()
  redis.call('HDEL', key('meta'), '')
end

