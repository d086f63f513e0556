local names = base .. 'names'

-- Gives a user a screen name, unless another has it.
local function claim_name(id, name, old_name)
  local holder = call('HGET', names, string.lower(name))
  if holder and holder ~= id then
    return 'name_taken'
  end
  call('HSET', names, string.lower(name), id)
  if old_name and string.lower(old_name) ~= string.lower(name) then
    call('HDEL', names, string.lower(old_name))
  end
end

function ops.get(id)
  return not put_user(id) and 'no_user'
end

function ops.find(name)
  return ops.get(call('HGET', names, string.lower(name)) or NOBODY)
end

-- From ARGV[5] on come the user's fields and values.
function ops.create(id, name)
  if not exists('user', id) then
    if claim_name(id, name) then
      return 'name_taken'
    end
    save('user', id, unpack(ARGV, 5))
    call('ZADD', base .. 'top:users', 0, id)
  end
  return ops.get(id)
end

-- From ARGV[6] on come the fields and values to set, and if the user is to be
-- protected, the entry of the notice.
function ops.update(name, protect, values)
  local user, entry = user_of(actor), 6 + tonumber(values)
  if name ~= '' and claim_name(actor, name, user.screen_name) then
    return 'name_taken'
  end
  if protect == '1' and not user.protected then
    pass_maxmemory()
    keep_withheld(user)
    save('user', actor, 'notice', append(entry)[3])
  end
  if entry > 6 then
    save('user', actor, unpack(ARGV, 6, entry - 1))
  end
  return ops.get(actor)
end

-- Ends an account at once, and leaves what it had to a job. Nobody acts, so
-- that a second run succeeds too. The entry of the notice starts at ARGV[4].
function ops.close(id)
  local user = user_of(id)
  if user then
    append(4)
    call('HDEL', names, string.lower(user.screen_name))
    call('ZREM', base .. 'top:users', id)
    call('ZREM', base .. 'merged', id)
    drop('user', id)
    enqueue('purge', id)
  end
end

