-- Changes a token's rules and logs the change, in one step.
--   rules:NAME:records   rule id -> its record
--   rules:NAME:values    rule value -> its id
--   rules:NAME:order     the ids, in order
--   rules:NAME:version   the mark of the last change, then its cursor
--   rules:NAME:changes   the latest changes that are too large for the log, by their place in it
--   rules:NAME:pace      until when the edits so far have used up their rate
-- ARGV: the name, the version that the change was planned on, its own mark,
-- whether it clears all, the numbers of rules to remove and to add, the change if
-- it stands apart, id and value of each to remove,
-- id, value and record of each to add, and then the entry.
local STEP, KEPT_CHANGES, KEPT_MS = 500, 32, 10 * 60 * 1000
-- Each edit takes a little of the log's retention from every reader.
local EDIT_MS, BURST = 500, 30000
local base = 'rules:' .. ARGV[1] .. ':'
local records, values, order, version = key(base .. 'records'), key(base .. 'values'), key(base .. 'order'), key(base .. 'version')

local current = redis.call('GET', version) or ''
local mark, epoch, last = string.match(current, '^(%S+) (%d+) (%d+)')
if mark == ARGV[3] then
  return { 'ok', epoch, last }
elseif current ~= ARGV[2] then
  return { 'stale' }
end

local now = now_ms()
local used_until = math.max(now, tonumber(redis.call('GET', key(base .. 'pace')) or 0)) + EDIT_MS
if used_until - now > BURST * EDIT_MS then
  return { 'too_often' }
end

local first_added = 8 + 2 * tonumber(ARGV[5])
local entry = first_added + 3 * tonumber(ARGV[6])
if first_added == entry then
  pass_maxmemory()
end
local reply = append(entry)
redis.call('SET', key(base .. 'pace'), digits(used_until), 'PX', digits(used_until - now))
if ARGV[7] ~= '' then
  -- Nothing reads the mark here, but a backup takes only entries of two fields.
  redis.call('XADD', key(base .. 'changes'), 'MAXLEN', KEPT_CHANGES, reply[3] .. '-0', 'mark', ARGV[3], 'change', ARGV[7])
  redis.call('PEXPIRE', key(base .. 'changes'), KEPT_MS)
end

if ARGV[4] == '1' then
  redis.call('UNLINK', records, values, order)
end
for from = 8, first_added - 1, 2 * STEP do
  local ids, texts = {}, {}
  for i = from, math.min(from + 2 * STEP, first_added) - 1, 2 do
    ids[#ids + 1], texts[#texts + 1] = ARGV[i], ARGV[i + 1]
  end
  redis.call('HDEL', records, unpack(ids))
  redis.call('HDEL', values, unpack(texts))
  redis.call('ZREM', order, unpack(ids))
end
for from = first_added, entry - 1, 3 * STEP do
  local by_id, by_value, ranked, n = {}, {}, {}, 0
  for i = from, math.min(from + 3 * STEP, entry) - 1, 3 do
    by_id[n + 1], by_id[n + 2] = ARGV[i], ARGV[i + 2]
    by_value[n + 1], by_value[n + 2] = ARGV[i + 1], ARGV[i]
    ranked[n + 1], ranked[n + 2] = '0', ARGV[i]
    n = n + 2
  end
  redis.call('HSET', records, unpack(by_id))
  redis.call('HSET', values, unpack(by_value))
  redis.call('ZADD', order, unpack(ranked))
end
redis.call('SET', version, ARGV[3] .. ' ' .. reply[2] .. ' ' .. reply[3])
return reply
