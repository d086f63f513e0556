-- Each operation answers with the actor's relationship to the other user.
local function about_user(change)
  return function(id, ...)
    return not exists('user', id) and 'no_user' or change(id, ...) or put_all({
      has('following', actor, id), has('following', id, actor), has('requested', actor, id), has('requests', actor, id),
    })
  end
end

ops.relationship = about_user(function() end)

ops.follow = about_user(function(other, max_following)
  if has('following', actor, other) then
    return
  end
  local asked = has('requested', actor, other)
  if not asked and size('following', actor) + size('requested', actor) >= tonumber(max_following) then
    return 'too_many'
  elseif call('HGET', of('user', other), 'protected') ~= '1' then
    link(actor, other)
  elseif not asked then
    local stamp = new_stamp()
    call('ZADD', of('requests', other), stamp, actor)
    call('ZADD', of('requested', actor), stamp, other)
  end
end)

ops.unfollow = about_user(function(other)
  drop_request(actor, other)
  unlink(actor, other)
end)

ops.approve = about_user(function(other)
  if has('requests', actor, other) then
    link(other, actor)
  elseif not has('followers', actor, other) then
    return 'no_request'
  end
end)

ops.reject = about_user(function(other)
  drop_request(other, actor)
end)

ops.remove_follower = about_user(function(other)
  unlink(other, actor)
end)

