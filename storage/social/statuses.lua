-- Counts a view once for each nonce. A full Redis counts none, and still answers.
function ops.view(id, nonce)
  local RANKED, NONCE_SECONDS = 10000, 30
  local status, refusal = access(actor, id)
  if refusal then
    return refusal
  end
  local fresh = redis.pcall('SET', of('view', nonce), '', 'NX', 'EX', NONCE_SECONDS)
  if fresh and not fresh.err then
    status.views = digits(call('HINCRBY', of('status', id), 'views', 1))
    call('ZADD', base .. 'top:statuses', status.views, id)
    call('ZREMRANGEBYRANK', base .. 'top:statuses', 0, -RANKED - 1)
  end
  return answer_status(id)
end

-- The entry of the delete starts at ARGV[5]. Streams hear only of a status that they could have had.
function ops.delete(id, nonce)
  local status = status_of(id)
  if status and status.author == actor then
    if was_logged(id) then
      append(5, '1')
    end
    erase(id, nonce)
  elseif call('HGET', base .. 'gone', id) ~= nonce then
    local _, refusal = access(actor, id)
    return refusal or 'not_author'
  end
end

-- What is undone need not be visible any more, only known.
local function about_known(undo)
  return function(id)
    local status = status_of(id)
    if not status and not is_known(id) then
      return 'no_status'
    end
    undo(status and status.original or id)
  end
end

ops.own_repost = about_known(function(id)
  put(call('HGET', of('reposted', actor), id))
end)

ops.unfavorite = about_known(function(id)
  unfavorite(actor, id)
end)

function ops.favorite(id)
  local status, refusal = access_original(actor, id)
  if status and not has('fans', status.id, actor) then
    local stamp = new_stamp()
    call('ZADD', of('fans', status.id), stamp, actor)
    call('ZADD', of('favorites', actor), stamp, status.id)
  end
  return refusal or answer_status(status.id)
end

