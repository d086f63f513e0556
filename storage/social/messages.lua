-- Puts a message as reader.message reads it.
local function put_message(other, body)
  bytes_read = bytes_read + #body
  put(body)
  put_user(actor)
  return put_user(other)
end

function ops.send(other, idempotency, digest, body)
  if not exists('user', other) then
    return 'no_user'
  end
  local chat = chat_of(actor, other)
  local earlier, refusal = recall(idempotency, digest)
  if refusal then
    return refusal
  elseif earlier then
    body = call('ZRANGEBYSCORE', chat, earlier, earlier)[1]
  elseif not call('ZSCORE', chat, body) then
    local stamp = new_stamp()
    call('ZADD', chat, stamp, body)
    call('ZADD', of('chats', actor), stamp, other)
    call('ZADD', of('chats', other), stamp, actor)
    remember(idempotency, digest, stamp)
  end
  put_message(other, body)
end

function ops.messages(_, _, _, other)
  -- A chat's entries are whole messages, which are read before they can be weighed.
  local MAX_SCAN = 32
  scan = math.min(scan, MAX_SCAN)
  return not exists('user', other) and 'no_user' or put_newest(chat_of(actor, other), function(body)
    return put_message(other, body)
  end)
end

function ops.conversations()
  put_newest(of('chats', actor), function(other)
    return user_of(other) and put_message(other, call('ZREVRANGE', chat_of(actor, other), 0, 0)[1])
  end)
end

