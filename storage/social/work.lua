-- Jobs run inside Redis, a pass at a time. A pass takes a job from the queue and
-- puts back what is left of it in one atomic step, so no node ever holds a job:
-- none is lost or done twice, whoever dies. Each job returns what is left of it, if anything.

-- A pass may spend this much, where writing to one home costs 1.
local budget = 1000
local JOB_COST, EDGE_COST, ERASE_COST = 5, 5, 15
local jobs = {}

-- Brings the homes of an author's followers in line with a status: it is added
-- if it exists and removed if not. Followers are read in the same step, so one
-- who has left gets nothing, and one who came after the status was back-filled.
function jobs.fan_out(id, author, stamp, after)
  -- Trimming costs as much as adding, so a home is trimmed at one write in this many.
  local TRIM_EVERY = 16
  local set, asked, homes = of('followers', author), budget, of('home', '')
  local followers = call('ZRANGEBYSCORE', set, '(' .. after, stamp, 'LIMIT', 0, asked)
  if exists('status', id) then
    for i = 1, #followers do
      call('ZADD', homes .. followers[i], stamp, id)
    end
    for i = 1 + tonumber(call('TIME')[2]) % TRIM_EVERY, #followers, TRIM_EVERY do
      trim_home(followers[i])
    end
  else
    for i = 1, #followers do
      call('ZREM', homes .. followers[i], id)
    end
  end
  budget = budget - #followers
  if #followers == asked then
    return { 'fan_out', id, author, stamp, digits(tonumber(call('ZSCORE', set, followers[asked]))) }
  end
end

-- Calls remove on the oldest members of a set, which must take each out of it
-- or return true to stop. Reports whether it got to the end.
local function drain(name, id, cost, remove)
  while budget > 0 do
    local member = call('ZRANGE', of(name, id), 0, 0)[1]
    if not member or remove(member) then
      return true
    end
    budget = budget - cost
  end
  return false
end

-- Removes the reposts and favorites of an erased status.
function jobs.forget(id)
  local done = drain('reposts', id, ERASE_COST, erase) and drain('fans', id, EDGE_COST, function(user)
    unfavorite(user, id)
  end)
  return not done and { 'forget', id }
end

-- Erases the statuses that an author posted before a sequence number.
function jobs.withdraw(author, before)
  local done = drain('statuses', author, ERASE_COST, function(id)
    return tonumber(call('HGET', of('status', id), 'seq')) >= tonumber(before) or erase(id)
  end)
  return not done and { 'withdraw', author, before }
end

-- Removes all that a closed account had. Followers go before statuses, which
-- are how their homes are cleared.
function jobs.purge(id)
  local function each(name, remove)
    return drain(name, id, EDGE_COST, function(member)
      local looked_at = remove(member) or 0
      budget = budget - looked_at
    end)
  end
  call('UNLINK', of('home', id))
  local done = each('following', function(other) return unlink(id, other) end) and
    each('followers', function(other) return unlink(other, id) end) and
    each('requested', function(other) drop_request(id, other) end) and
    each('requests', function(other) drop_request(other, id) end) and
    each('favorites', function(status) unfavorite(id, status) end) and
    each('chats', function(other)
      call('UNLINK', chat_of(id, other))
      call('ZREM', of('chats', id), other)
      call('ZREM', of('chats', other), id)
    end) and
    drain('statuses', id, ERASE_COST, erase)
  return not done and { 'purge', id }
end

-- Runs one pass, and puts the number of jobs left. An unfinished job goes to
-- the back, so that a long one holds up no other. Full passes are spaced, so
-- that streams wait for one at most, however many nodes ask.
function ops.pass()
  local SPACING_MS = 3
  local queue, now = base .. 'jobs', now_ms()
  if math.abs(now - tonumber(call('HGET', base .. 'state', 'full_pass') or 0)) < SPACING_MS then
    return put(digits(call('LLEN', queue)))
  end
  while budget > 0 do
    local job = call('LINDEX', queue, 0)
    if not job then
      break
    end
    local words = {}
    for word in string.gmatch(job, '%S+') do
      words[#words + 1] = word
    end
    pass_maxmemory()
    local rest = jobs[words[1]](unpack(words, 2))
    if rest then
      enqueue(unpack(rest))
    end
    call('LPOP', queue)
    budget = budget - JOB_COST
  end
  if budget <= 0 then
    call('HSET', base .. 'state', 'full_pass', digits(now))
  end
  put(digits(call('LLEN', queue)))
end

-- Runs one pass of a closed account's job out of turn, and puts whether there is more.
function ops.purge(id)
  pass_maxmemory()
  put(not exists('user', id) and jobs.purge(id) and '1')
end

-- Does for good what the removals in the log up to a sequence number ask, since
-- their tombstones expire. From ARGV[4] on, each is a kind, an id and its own sequence number.
function ops.absorb(through)
  pass_maxmemory()
  local done = tonumber(call('HGET', base .. 'state', 'absorbed') or 0)
  for i = 4, call('EXISTS', base .. 'names') == 1 and #ARGV or 0, 3 do
    local kind, id, seq = ARGV[i], ARGV[i + 1], ARGV[i + 2]
    if kind == 'delete' then
      if exists('status', id) then
        erase(id)
      end
    elseif user_of(id) then
      keep_withheld(user_of(id))
      if kind == 'user_delete' then
        enqueue('withdraw', id, seq)
      end
    end
  end
  call('HSET', base .. 'state', 'absorbed', digits(math.max(done, tonumber(through))))
end

