-- Every list. After the step's three arguments comes the user or status that it is about.
local subject = ARGV[6]

local function user_list(name, show)
  return function()
    return refuse_lists(subject) or put_page(newest(of(name, subject), from), show)
  end
end

local function status_list(name)
  return function()
    local status, refusal = access_original(actor, subject)
    return refusal or put_page(newest(of(name, status.id), from), show_status)
  end
end

local function own_list(name, show)
  return function()
    put_page(newest(of(name, actor), from), show)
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
  return refuse_lists(subject) or put_page(newest(of('following', actor), from), function(id)
    return has('following', subject, id) and put_user(id)
  end)
end

function ops.top_users()
  put_page(highest(base .. 'top:users'), put_user)
end

function ops.top_statuses()
  put_page(highest(base .. 'top:statuses'), show_status)
end

-- Returns the newest of two lists of entries, each once.
local function merge(left, right)
  local merged, l, r = {}, 1, 1
  while #merged < scan and (left[l] or right[r]) do
    local lead = (left[l] and left[l][2] or 0) - (right[r] and right[r][2] or 0)
    merged[#merged + 1] = lead >= 0 and left[l] or right[r]
    l, r = lead >= 0 and l + 1 or l, lead <= 0 and r + 1 or r
  end
  return merged
end

-- Home is what was sent to the reader, and what the large accounts that they
-- follow did not send. Those come latest first, so the first that is too old
-- for the page ends the search, however many there are.
function ops.home()
  local entries = newest(of('home', actor), from)
  local authors = call('ZINTER', 2, of('following', actor), base .. 'merged', 'WEIGHTS', 0, 1)
  for i = #authors, 1, -1 do
    local latest = tonumber(call('ZSCORE', base .. 'merged', authors[i]))
    local floor = entries[scan] and entries[scan][2] or 0
    if latest <= floor then
      break
    end
    local more = newest(of('statuses', authors[i]), from > 0 and math.min(from, latest + 1) or latest + 1, floor)
    if #more > 0 then
      entries = merge(entries, more)
    end
  end
  put_page(entries, show_status)
end

-- Puts whom each user that the actor follows follows, as far as one step allows.
function ops.friends_of_friends()
  local MAX_EACH, MAX_STEP_EDGES = 5000, 2000
  put_page(newest(of('following', actor), from), function(id)
    local theirs = record('user', id) and call('ZREVRANGE', of('following', id), 0, MAX_EACH - 1) or {}
    put(#theirs)
    put_all(theirs)
    if #reply > MAX_STEP_EDGES then
      wanted = 0
    end
    return true
  end)
end

-- Puts those of the users from ARGV[6] on, who have the ranks after from, that are new to the actor.
function ops.strangers()
  local entries = {}
  for i = 6, #ARGV do
    entries[i - 5] = { ARGV[i], from + i - 5 }
  end
  put_page(entries, function(id)
    return id ~= actor and not has('following', actor, id) and not has('requested', actor, id) and put_user(id)
  end)
end

