-- Home is what was sent to the reader, and what the large accounts that they
-- follow did not send. Those come latest first, so the first that is too old
-- for the page ends the search, however many there are.
function ops.home()
  local home = of('home', actor)
  local authors = call('ZINTER', '2', of('following', actor), base .. 'merged', 'WEIGHTS', '0', '1')
  if #authors == 0 then
    return put_newest(home, show_status)
  end

  -- The step's statuses so far, newest first, and the stamp of each that was considered.
  local ids, stamps = {}, {}
  local function floor()
    return ids[scan] and stamps[ids[scan]] or 0
  end
  local function merge(set, before)
    local flat, at = newest(set, before, floor(), 'WITHSCORES'), 1
    for i = 1, #flat, 2 do
      local id, stamp = flat[i], tonumber(flat[i + 1])
      while ids[at] and stamps[ids[at]] > stamp do
        at = at + 1
      end
      if at > scan then
        return
      elseif ids[at] ~= id then
        table.insert(ids, at, id)
        stamps[id], ids[scan + 1] = stamp, nil
      end
    end
  end

  merge(home, from)
  for i = #authors, 1, -1 do
    local latest = tonumber(call('ZSCORE', base .. 'merged', authors[i]))
    if latest <= floor() then
      break
    end
    merge(of('statuses', authors[i]), from > 0 and math.min(from, latest + 1) or latest + 1)
  end
  put_page(ids, function(i) return stamps[ids[i]] end, show_status)
end

