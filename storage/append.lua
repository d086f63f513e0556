-- Appends one entry, unless Redis knows something about its ids. Then nothing
-- is written, and the caller learns what, to try again without those events.
--
-- The entry is ARGV from index at on: nonce, events, then size, weight and
-- payload of the log's entry, size and payload of the deletes' entry, the number
-- of statuses and of deletes, and the ids of the statuses, the deletes and the
-- embedded statuses. The reply starts with 'ok' or 'conflict'; the second
-- result is true only if this call wrote the entry.
local function append(at)
  local STEP = 2000
  local nonce, events, size, weight, payload, deletes_size, deletes_payload, statuses, deletes = unpack(ARGV, at, at + 8)
  local first_status = at + 9
  local first_delete = first_status + tonumber(statuses)
  local first_embedded = first_delete + tonumber(deletes)

  local function look_up(name, first, last, visit)
    for from = first, last, STEP do
      local seqs = redis.call('HMGET', key(name), unpack(ARGV, from, math.min(from + STEP - 1, last)))
      for i = 1, #seqs do
        if seqs[i] then
          visit(from + i - 1, seqs[i])
        end
      end
    end
  end

  local log = open_log()
  local conflicts, earlier = { 'conflict', log.epoch, digits(log.head) }, nil
  local function conflict(kind)
    return function(i, seq)
      conflicts[#conflicts + 1] = kind .. ARGV[i]
      if i == first_status then
        earlier = earlier or seq
      end
    end
  end
  look_up('log:ids', first_status, first_delete - 1, conflict('L'))
  if redis.call('EXISTS', key('deletes:ids')) == 1 then
    look_up('deletes:ids', first_status, #ARGV, conflict('T'))
  end

  if #conflicts > 3 then
    -- The conflict may be with this very call, run before and its reply lost.
    local entry = earlier and redis.call('XRANGE', key('log'), earlier, earlier)[1]
    if entry then
      local epoch, last, written_by = string.match(entry[2][2], '^(%d+) %d+ (%d+) %d+ %d+ (%S+)')
      if written_by == nonce then
        return { 'ok', epoch, last, '0' }, false
      end
    end
    return conflicts, false
  end

  if deletes == events then
    pass_maxmemory()
  end
  local start = advance(log, tonumber(events))
  local header = { start, size, nonce }
  if first_delete < first_embedded then
    -- Each delete notes the entry that holds its original: this one, or none.
    local own = {}
    for i = first_status, first_delete - 1 do
      own[ARGV[i]] = digits(log.head)
    end
    for i = first_delete, first_embedded - 1 do
      header[4 + i - first_delete] = own[ARGV[i]] or '0'
    end
    look_up('log:ids', first_delete, first_embedded - 1, function(i, seq)
      header[4 + i - first_delete] = seq
    end)
    add_entry('deletes', log, start .. ' ' .. deletes_size .. ' ' .. nonce, deletes_payload, deletes, first_delete, first_embedded - 1)
  end
  local total = add_entry('log', log, table.concat(header, ' '), payload, weight, first_status, first_delete - 1)
  return { 'ok', log.epoch, digits(log.head), digits(total) }, true
end

