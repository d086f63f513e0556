-- Takes a status out of everything that names it. What is too much for one
-- step goes to jobs. The mark says who erased it.
local function erase(id, mark)
  local author, stamp, parent, original, sent = unpack(call('HMGET', of('status', id), 'author', 'stamp', 'parent', 'original', 'sent'))
  drop('status', id)
  call('HSET', base .. 'gone', id, mark or '')
  call('ZREM', of('statuses', author), id)
  call('ZREM', of('home', author), id)
  call('ZREM', base .. 'top:statuses', id)
  call('UNLINK', of('replies', id))
  if parent then
    call('ZREM', of('replies', parent), id)
  end
  if original then
    call('ZREM', of('reposts', original), id)
    call('HDEL', of('reposted', author), original)
  end
  if tonumber(call('ZSCORE', base .. 'merged', author) or 0) == tonumber(stamp) then
    local before = call('ZREVRANGEBYSCORE', of('statuses', author), stamp, 0, 'WITHSCORES', 'LIMIT', 0, 1)[2]
    if before then
      call('ZADD', base .. 'merged', before, author)
    else
      call('ZREM', base .. 'merged', author)
    end
  end
  if sent and size('followers', author) > 0 then
    enqueue('fan_out', id, author, stamp, '0')
  end
  if size('reposts', id) + size('fans', id) > 0 then
    enqueue('forget', id)
  end
end

local function unfavorite(user, id)
  call('ZREM', of('favorites', user), id)
  call('ZREM', of('fans', id), user)
end

