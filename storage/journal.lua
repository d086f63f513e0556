-- The log's record and its two journals, 'log' and 'deletes'. A journal is
--   NAME          a stream of entries, each named by its last sequence number
--   NAME:ledger   a stream that names each entry by its time, for trimming and seeking
--   NAME:ids      a hash from status id to the entry that holds it
-- and three fields of the record: NAME.trimmed, NAME.trimmed_at and NAME.weight.
-- So 'deletes:ids' holds the statuses' tombstones. Those of authors are in
-- 'authors', by their sequence number, and in 'authors:times'.
local FORMAT = '1'
local ID_BYTES = 8
local MAX_ENDS_BYTES = 8192
local meta = key('meta')

-- Returns the current epoch, head and time of the last entry. Another
-- replication id means a restart or a failover, after which the same sequence
-- number may name another event. So it opens a new epoch, and notes where the
-- old one ended.
local function open_log()
  local replid = string.match(redis.call('INFO', 'replication'), 'master_replid:(%x+)')
  local record = redis.call('HMGET', meta, 'epoch', 'replid', 'head', 'time')
  local log = { epoch = record[1], head = tonumber(record[3] or 0), time = tonumber(record[4] or 0) }
  if record[1] and record[2] == replid then
    return log
  end
  pass_maxmemory()
  local ends = ''
  if log.epoch then
    ends = log.epoch .. ' ' .. digits(log.head) .. ',' .. redis.call('HGET', meta, 'ends')
    ends = string.match(string.sub(ends, 1, MAX_ENDS_BYTES), '^.*,')
  else
    -- Entries without their record cannot be placed. Statuses' tombstones still hold.
    redis.call('UNLINK', key('log'), key('log:ledger'), key('log:ids'), key('deletes'), key('deletes:ledger'),
      key('authors'), key('authors:times'))
    redis.call('HSET', meta, 'format', FORMAT)
  end
  log.epoch = digits(math.max(now_ms(), tonumber(log.epoch or 0) + 1))
  redis.call('HSET', meta, 'epoch', log.epoch, 'replid', replid, 'ends', ends)
  return log
end

-- The reply that storage.State is read from.
local function describe(log)
  local record = redis.call('HMGET', meta, 'ends', 'log.trimmed', 'log.trimmed_at', 'log.weight',
    'deletes.trimmed', 'deletes.trimmed_at')
  local reply = { log.epoch, digits(log.head), digits(math.max(now_ms(), log.time)) }
  for i = 1, 6 do
    reply[3 + i] = record[i] or ''
  end
  return reply
end

-- Claims the next count sequence numbers, and returns the start of the header
-- of an entry that holds them.
local function advance(log, count)
  local after = log.head
  log.head, log.time = after + count, math.max(now_ms(), log.time)
  redis.call('HSET', meta, 'head', digits(log.head), 'time', digits(log.time))
  return string.format('%s %d %d %d', log.epoch, after, log.head, log.time)
end

-- Adds the entry that ends at the head, and indexes the ids ARGV[first..last].
-- Returns the journal's new weight.
local function add_entry(name, log, header, payload, weight, first, last)
  local seq = digits(log.head)
  redis.call('XADD', key(name), seq .. '-0', 'h', header, 'p', payload)
  local ids = ''
  if first <= last then
    ids = table.concat(ARGV, '', first, last)
    local index, n = {}, 0
    for i = first, last do
      index[n + 1], index[n + 2] = ARGV[i], seq
      n = n + 2
    end
    redis.call('HSET', key(name .. ':ids'), unpack(index))
  end
  redis.call('XADD', key(name .. ':ledger'), digits(log.time) .. '-' .. seq, 'w', weight, 'i', ids)
  return redis.call('HINCRBY', meta, name .. '.weight', weight)
end

