-- One step of a list, as Page.write asks for it: the position to go on from ('0'
-- at the start), how many entries to look at, and how many items to put.
local MAX_STEP_BYTES = 512 * 1024
local from, scan, wanted = tonumber(ARGV[3] or 0), tonumber(ARGV[4] or 0), tonumber(ARGV[5] or 0)

-- Puts the position to go on from and the one before it, or '' twice at the end
-- of the list, and then each of the members that show accepts. position(i) is
-- that of member i. It is asked only for those two, as Redis is slow to write scores.
local function put_page(members, position, show)
  put_all({ '', '' })
  local shown = 0
  for i = 1, #members do
    if show(members[i], i) then
      shown = shown + 1
    end
    if i == scan or shown == wanted or bytes_read > MAX_STEP_BYTES then
      reply[2], reply[3] = digits(position(i)), digits(i > 1 and position(i - 1) or from)
      return
    end
  end
end

-- Returns the newest members of a sorted set that lie between two stamps. Further arguments are options of the command.
local function newest(set, before, after, ...)
  return call('ZREVRANGEBYSCORE', set, before > 0 and '(' .. digits(before) or '+inf', '(' .. digits(after), 'LIMIT', '0', digits(scan), ...)
end

-- Puts a step of a sorted set, where a position is a stamp. members are the step's, if the caller has read them.
local function put_newest(set, show, members)
  members = members or newest(set, from, 0)
  put_page(members, function(i) return tonumber(call('ZSCORE', set, members[i])) end, show)
end

-- Puts a step of a ranking, where a position is a rank.
local function put_ranked(members, show)
  put_page(members, function(i) return from + i end, show)
end

