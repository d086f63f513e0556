-- Appends one entry, unless Redis knows something about its ids. Then nothing
-- is written, and the caller learns what, to try again without those events.
--
-- The entry is ARGV from index at on, as Shard.pack writes it. A delete
-- whose original is not in the log gets the origin unknown_origin: by default
-- '0', for a status that was never here, or '1' for one that has been trimmed.
--
-- The reply starts with 'ok' or 'conflict', then the epoch and the head. The
-- second result is true only if this call wrote the entry.
local function append(at, unknown_origin)
  local STEP = 2000
  local nonce, events, size, weight, payload, removals, removals_size, removals_payload = unpack(ARGV, at, at + 7)
  local statuses, deletes, embedded, details = unpack(ARGV, at + 8, at + 11)
  local first_status = at + 12
  local first_delete = first_status + tonumber(statuses)
  local first_embedded = first_delete + tonumber(deletes)
  local first_author = first_embedded + tonumber(embedded)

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

  -- An author's tombstone covers an embedded status unless that is known to be
  -- later: by its own time, or by its place in the log. It covers one that
  -- arrives by itself only if that is known to be earlier.
  local function covers(tombstone, id, place, created_at)
    local times = redis.call('HGET', key('authors:times'), tombstone)
    if not times then
      return false
    end
    local presumed, known = string.match(times, '(%d+) (%d+)')
    if place == 't' then
      return created_at + 1000 <= tonumber(known)
    end
    return created_at <= tonumber(presumed) and
      tonumber(redis.call('HGET', key('log:ids'), id) or 0) < tonumber(redis.call('ZSCORE', key('authors'), tombstone))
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
    look_up('deletes:ids', first_status, first_author - 1, conflict('T'))
  end
  if details ~= '' and redis.call('EXISTS', key('authors')) == 1 then
    for id, author, place, located, seconds in string.gmatch(details, '(........)(........)(.)(.)(%d+),') do
      local created_at = tonumber(seconds) * 1000
      if covers('u' .. author, id, place, created_at) or located == 'g' and covers('g' .. author, id, place, created_at) then
        conflicts[#conflicts + 1] = 'A' .. id .. author
      end
    end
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

  if removals == events then
    pass_maxmemory()
  end
  local start = advance(log, tonumber(events))
  local header = { start, size, nonce }
  if first_delete < first_embedded then
    -- Each delete notes the entry that holds its original.
    local own = {}
    for i = first_status, first_delete - 1 do
      own[ARGV[i]] = digits(log.head)
    end
    for i = first_delete, first_embedded - 1 do
      header[4 + i - first_delete] = own[ARGV[i]] or unknown_origin or '0'
    end
    look_up('log:ids', first_delete, first_embedded - 1, function(i, seq)
      header[4 + i - first_delete] = seq
    end)
  end
  for i = first_author, #ARGV do
    local tombstone, known = string.sub(ARGV[i], 1, ID_BYTES + 1), math.min(tonumber(string.sub(ARGV[i], ID_BYTES + 2)), log.time)
    local presumed_before, known_before = string.match(redis.call('HGET', key('authors:times'), tombstone) or '0 0', '(%d+) (%d+)')
    redis.call('ZADD', key('authors'), digits(log.head), tombstone)
    redis.call('HSET', key('authors:times'), tombstone, string.format('%d %d',
      math.max(known > 0 and known or log.time, tonumber(presumed_before)), math.max(known, tonumber(known_before))))
  end
  if removals ~= '0' then
    add_entry('deletes', log, start .. ' ' .. removals_size .. ' ' .. nonce, removals_payload, removals, first_delete, first_embedded - 1)
  end
  local total = add_entry('log', log, table.concat(header, ' '), payload, weight, first_status, first_delete - 1)
  return { 'ok', log.epoch, digits(log.head), digits(total) }, true
end

