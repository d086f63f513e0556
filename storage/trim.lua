-- Trims a bounded amount from both journals, and answers 'more' if there is more.
-- ARGV: the log's age in ms and its bytes, the deletes' age in ms and their
-- number, and the time from which other shards may need the tombstones.
local MAX_WORK, WORK_FOR_ENTRY = 4000, 10
local log = open_log()
local now = now_ms()

-- Drops the oldest entries that are too old or too heavy, up to sequence number
-- through and before the time horizon.
local function trim(name, max_age, max_weight, through, horizon)
  local ledger = key(name .. ':ledger')
  local weight = tonumber(redis.call('HGET', meta, name .. '.weight') or 0)
  local from, work, trimmed, trimmed_at = '-', 0, nil, nil
  while work < MAX_WORK do
    local entry = redis.call('XRANGE', ledger, from, '+', 'COUNT', 1)[1]
    if not entry then
      break
    end
    local time, seq = string.match(entry[1], '(%d+)-(%d+)')
    -- The newest entry never goes for its weight: no node may have read it yet.
    local heavy = weight > max_weight and tonumber(seq) < log.head
    if tonumber(seq) > through or tonumber(time) >= horizon or not (heavy or tonumber(time) < now - max_age) then
      break
    end
    local packed, ids = entry[2][4], {}
    for i = 1, #packed / ID_BYTES do
      ids[i] = string.sub(packed, (i - 1) * ID_BYTES + 1, i * ID_BYTES)
    end
    if #ids > 0 then
      redis.call('HDEL', key(name .. ':ids'), unpack(ids))
    end
    weight, work = weight - tonumber(entry[2][2]), work + WORK_FOR_ENTRY + #ids
    from, trimmed, trimmed_at = time .. '-' .. digits(tonumber(seq) + 1), seq, time
  end
  if trimmed then
    redis.call('XTRIM', ledger, 'MINID', from)
    redis.call('XTRIM', key(name), 'MINID', trimmed .. '-1')
    redis.call('HSET', meta, name .. '.trimmed', trimmed, name .. '.trimmed_at', trimmed_at, name .. '.weight', digits(weight))
  end
  return work >= MAX_WORK
end

local more = trim('log', tonumber(ARGV[1]), tonumber(ARGV[2]), log.head, math.huge)
-- A tombstone outlives whatever it hides: it stays while its delete is in the log.
local log_trimmed = tonumber(redis.call('HGET', meta, 'log.trimmed') or 0)
more = trim('deletes', tonumber(ARGV[3]), tonumber(ARGV[4]), log_trimmed, tonumber(ARGV[5])) or more

local deletes_trimmed = redis.call('HGET', meta, 'deletes.trimmed') or '0'
local authors = redis.call('ZRANGEBYSCORE', key('authors'), 0, deletes_trimmed, 'LIMIT', 0, MAX_WORK)
if #authors > 0 then
  redis.call('ZREM', key('authors'), unpack(authors))
  redis.call('HDEL', key('authors:times'), unpack(authors))
end
more = more or #authors == MAX_WORK
return { more and 'more' or 'done' }
