-- What the readers of the log keep in Redis.
local state = base .. 'state'

-- Puts the number of jobs, whether the social core is in use, how far removals
-- are absorbed, and how far each shard's hashtags are counted.
function ops.progress(shards)
  local used = call('EXISTS', base .. 'names') == 1 or call('HEXISTS', state, 'ranked') == 1
  put_all({ digits(call('LLEN', base .. 'jobs')), used and '1', call('HGET', state, 'absorbed') or '0' })
  for shard = 0, tonumber(shards) - 1 do
    put(call('HGET', state, 'counted:' .. shard) or '0')
  end
end

-- Notes that the ranking of hashtags has been asked for.
function ops.rank()
  pass_maxmemory()
  call('HSETNX', state, 'ranked', '1')
end

-- Keeps the uses of hashtags between two sequence numbers, unless another node
-- got there first. The oldest go when they are past max_age or max_bytes.
function ops.count(shard, after, through, uses, max_age, max_bytes)
  local MAX_TRIMMED, OVERHEAD = 64, 64
  local tags = of('tags', shard)
  if (call('HGET', state, 'counted:' .. shard) or '0') ~= after then
    return
  end
  pass_maxmemory()
  call('HSET', state, 'counted:' .. shard, through)
  if uses == '' then
    return
  end
  local now = now_ms()
  local bytes = call('EXISTS', tags) == 1 and tonumber(call('HGET', state, 'tag_bytes:' .. shard)) or 0
  call('XADD', tags, through .. '-0', 't', digits(now), 'u', uses)
  call('PEXPIRE', tags, max_age)
  bytes = bytes + #uses + OVERHEAD
  for _ = 1, math.min(MAX_TRIMMED + #uses / OVERHEAD, call('XLEN', tags) - 1) do
    local oldest = call('XRANGE', tags, '-', '+', 'COUNT', 1)[1]
    if bytes <= tonumber(max_bytes) and tonumber(oldest[2][2]) > now - tonumber(max_age) then
      break
    end
    call('XTRIM', tags, 'MINID', string.match(oldest[1], '%d+') .. '-1')
    bytes = bytes - #oldest[2][4] - OVERHEAD
  end
  call('HSET', state, 'tag_bytes:' .. shard, digits(bytes))
end

-- Puts the end of the oldest entry of uses, and then the end and uses of some after a sequence number.
function ops.uses(shard, after)
  local tags = of('tags', shard)
  local MAX_ENTRIES, MAX_BYTES = 256, 256 * 1024
  local function first_after(seq)
    local entry = call('XRANGE', tags, seq .. '-1', '+', 'COUNT', 1)[1]
    return entry and string.match(entry[1], '%d+'), entry and entry[2][4]
  end
  put((first_after('0')))
  for _ = 1, MAX_ENTRIES do
    local through, uses = first_after(after)
    if not through or bytes_read > MAX_BYTES then
      break
    end
    put_all({ through, uses })
    after, bytes_read = through, bytes_read + #uses
  end
end

