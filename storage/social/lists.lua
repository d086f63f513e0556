-- Every list. After the step's three arguments comes the user or status that it is about.
local subject = ARGV[6]

local function user_list(name, show)
  return function()
    return refuse_lists(subject) or put_newest(of(name, subject), show)
  end
end

local function status_list(name)
  return function()
    local status, refusal = access_original(actor, subject)
    return refusal or put_newest(of(name, status.id), show_status)
  end
end

local function own_list(name, show)
  return function()
    put_newest(of(name, actor), show)
  end
end

ops.followers = user_list('followers', put_user)
ops.following = user_list('following', put_user)
ops.statuses = user_list('statuses', show_status)
ops.replies = status_list('replies')
ops.reposts = status_list('reposts')
ops.requests = own_list('requests', put_user)
ops.favorites = own_list('favorites', show_status)

function ops.common()
  local refusal = refuse_lists(subject)
  if refusal then
    return refusal
  end
  local set = of('following', actor)
  local ours = newest(set, from, 0)
  local theirs = ours[1] and call('ZMSCORE', of('following', subject), unpack(ours))
  put_newest(set, function(id, i) return theirs[i] and put_user(id) end, ours)
end

local function top_list(name, show)
  return function()
    put_ranked(call('ZREVRANGE', base .. name, digits(from), digits(from + scan - 1)), show)
  end
end

ops.top_users = top_list('top:users', put_user)
ops.top_statuses = top_list('top:statuses', show_status)

-- Puts whom each user that the actor follows follows, with spaces between them, as far as one step allows.
function ops.friends_of_friends()
  local MAX_EACH, MAX_STEP_EDGES = 5000, 2000
  put_newest(of('following', actor), function(id)
    local theirs = exists('user', id) and call('ZREVRANGE', of('following', id), '0', digits(MAX_EACH - 1)) or {}
    bytes_read = bytes_read + #theirs * MAX_STEP_BYTES / MAX_STEP_EDGES
    put(table.concat(theirs, ' '))
    return true
  end)
end

-- Puts those of the users from ARGV[6] on, who have the ranks after from, that are new to the actor.
function ops.strangers()
  put_ranked({ unpack(ARGV, 6) }, function(id)
    return id ~= actor and not has('following', actor, id) and not has('requested', actor, id) and put_user(id)
  end)
end

