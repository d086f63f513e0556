-- Each operation answers with the actor's relationship to the other user.
local function about_user(change)
  return function(id, ...)
    local other = record('user', id)
    return not other and 'no_user' or change(other, ...) or put_all({
      has('following', actor, id), has('following', id, actor), has('requested', actor, id), has('requests', actor, id),
    })
  end
end

ops.relationship = about_user(function() end)

ops.follow = about_user(function(other, max_following)
  if has('following', actor, other.id) then
    return
  end
  local asked = has('requested', actor, other.id)
  if not asked and size('following', actor) + size('requested', actor) >= tonumber(max_following) then
    return 'too_many'
  elseif other.protected ~= '1' then
    link(actor, other.id)
  elseif not asked then
    local stamp = new_stamp()
    call('ZADD', of('requests', other.id), stamp, actor)
    call('ZADD', of('requested', actor), stamp, other.id)
  end
end)

ops.unfollow = about_user(function(other)
  drop_request(actor, other.id)
  unlink(actor, other.id)
end)

ops.approve = about_user(function(other)
  if has('requests', actor, other.id) then
    link(other.id, actor)
  elseif not has('followers', actor, other.id) then
    return 'no_request'
  end
end)

ops.reject = about_user(function(other)
  drop_request(other.id, actor)
end)

ops.remove_follower = about_user(function(other)
  unlink(other.id, actor)
end)

