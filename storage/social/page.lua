-- One step of a list, as collect asks for it: the position to go on from ('0'
-- at the start), how many entries to look at, and how many items to put.
local MAX_STEP_BYTES = 512 * 1024
local from, scan, wanted = tonumber(ARGV[3] or 0), tonumber(ARGV[4] or 0), tonumber(ARGV[5] or 0)

-- Returns the newest entries of a sorted set that lie between two stamps, each as member and stamp.
local function newest(set, before, after)
  local flat = call('ZREVRANGEBYSCORE', set, before > 0 and '(' .. digits(before) or '+inf', '(' .. digits(after or 0),
    'WITHSCORES', 'LIMIT', 0, scan)
  local entries = {}
  for i = 1, #flat / 2 do
    entries[i] = { flat[2 * i - 1], tonumber(flat[2 * i]) }
  end
  return entries
end

-- Returns the highest entries of a ranking, each as member and rank.
local function highest(set)
  local entries = {}
  for i, member in ipairs(call('ZREVRANGE', set, digits(from), digits(from + scan - 1))) do
    entries[i] = { member, from + i }
  end
  return entries
end

-- Puts the position to go on from, or '' at the end, and then each item that
-- show accepts, followed by its position.
local function put_page(entries, show)
  put('')
  local resume, shown = #reply, 0
  for i, entry in ipairs(entries) do
    if show(entry[1]) then
      put(entry[2])
      shown = shown + 1
    end
    if i == scan or shown >= wanted or reply_bytes > MAX_STEP_BYTES then
      reply[resume] = digits(entry[2])
      return
    end
  end
end

