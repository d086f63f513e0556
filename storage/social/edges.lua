-- The follow graph, and what it does to homes.

local function trim_home(id)
  call('ZREMRANGEBYRANK', of('home', id), '0', digits(-HOME_SIZE - 1))
end

local function drop_request(follower, followed)
  call('ZREM', of('requests', followed), follower)
  call('ZREM', of('requested', follower), followed)
end

local function rank_user(id)
  call('ZADD', base .. 'top:users', 'XX', size('followers', id), id)
end

-- Copies what a home would hold had its reader always followed an author,
-- less what is merged in on reading.
local function back_fill(reader, author)
  local home = of('home', reader)
  local last_kept = call('ZREVRANGE', home, HOME_SIZE - 1, HOME_SIZE - 1, 'WITHSCORES')[2]
  local floor = math.max(tonumber(last_kept or 0), tonumber(call('ZSCORE', base .. 'merged', author) or 0))
  local flat = call('ZREVRANGEBYSCORE', of('statuses', author), '+inf', '(' .. digits(floor), 'WITHSCORES', 'LIMIT', 0, HOME_SIZE)
  if #flat > 0 then
    local scored = {}
    for i = 1, #flat, 2 do
      scored[i] = flat[i + 1]
      scored[i + 1] = flat[i]
    end
    call('ZADD', home, unpack(scored))
    trim_home(reader)
  end
end

local function link(follower, followed)
  local stamp = new_stamp()
  call('ZADD', of('following', follower), stamp, followed)
  call('ZADD', of('followers', followed), stamp, follower)
  drop_request(follower, followed)
  rank_user(followed)
  back_fill(follower, followed)
end

-- Returns about how many entries it had to look at.
local function unlink(follower, followed)
  call('ZREM', of('following', follower), followed)
  if call('ZREM', of('followers', followed), follower) == 0 then
    return 0
  end
  rank_user(followed)
  local looked_at = math.min(size('home', follower), size('statuses', followed))
  local theirs = looked_at > 0 and call('ZINTER', 2, of('home', follower), of('statuses', followed)) or {}
  if #theirs > 0 then
    call('ZREM', of('home', follower), unpack(theirs))
  end
  return looked_at
end

