-- Reads keys for a backup. ARGV is key and where to go on from in turn, '' for
-- its start. For each key, until the reply is large, it answers with the type,
-- the expiry, where to go on from or '', the number of strings, and those.
local MAX_ITEMS, MAX_BYTES = 1000, 1024 * 1024
local scans = { hash = 'HSCAN', zset = 'ZSCAN', set = 'SSCAN' }

local function read(name, kind, from)
  if scans[kind] then
    local found = redis.call(scans[kind], name, from == '' and '0' or from, 'COUNT', MAX_ITEMS)
    return found[2], found[1] == '0' and '' or found[1]
  elseif kind == 'list' then
    local start = tonumber(from) or 0
    local items = redis.call('LRANGE', name, start, start + MAX_ITEMS - 1)
    return items, #items == MAX_ITEMS and digits(start + MAX_ITEMS) or ''
  elseif kind == 'stream' then
    -- Every entry of ours has two fields, so an item is five strings.
    local items, bytes, last = {}, 0, from
    while #items < MAX_ITEMS and bytes < MAX_BYTES do
      local entry = redis.call('XRANGE', name, last == '' and '-' or '(' .. last, '+', 'COUNT', 1)[1]
      if not entry then
        return items, ''
      end
      assert(#entry[2] == 4, 'a stream entry does not have two fields')
      last = entry[1]
      for _, text in ipairs({ last, unpack(entry[2]) }) do
        items[#items + 1], bytes = text, bytes + #text
      end
    end
    return items, last
  elseif kind == 'string' then
    return { redis.call('GET', name) }, ''
  end
  return {}, ''
end

local reply, bytes = {}, 0
for i = 1, #ARGV, 2 do
  local name = ARGV[i]
  local kind = redis.call('TYPE', name).ok
  local items, next_from = read(name, kind, ARGV[i + 1])
  for _, text in ipairs({ kind, digits(math.max(0, redis.call('PEXPIRETIME', name))), next_from, digits(#items) }) do
    reply[#reply + 1] = text
  end
  for _, text in ipairs(items) do
    reply[#reply + 1], bytes = text, bytes + #text
  end
  if #reply >= MAX_ITEMS or bytes >= MAX_BYTES then
    break
  end
end
return reply
