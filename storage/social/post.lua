-- Posting takes two steps, since Go writes the event: draft reads what goes into
-- it, and commit stores it if that still holds.

-- Returns the statuses that a new one answers, quotes and reposts, or the refusal.
local function resolve(parent, quoted, original)
  local found = {}
  for i, id in ipairs({ parent, quoted, original }) do
    if id ~= '0' then
      local status, refusal = access_original(actor, id)
      if refusal then
        return nil, refusal
      end
      found[i] = status
    end
  end
  if found[3] and not access(NOBODY, found[3].id) then
    return nil, 'not_public'
  end
  return { parent = found[1], quoted = found[2], original = found[3] }
end

-- Runs step unless the request has been made before. The reply starts with
-- whether it holds the finished status.
local function unless_posted(step)
  return function(idempotency, digest, parent, quoted, original, ...)
    local earlier, refusal = recall(idempotency, digest)
    local named
    if not earlier and not refusal then
      named, refusal = resolve(parent, quoted, original)
      earlier = named and named.original and call('HGET', of('reposted', actor), named.original.id)
    end
    if earlier then
      put(true)
      return answer_status(earlier)
    end
    return refusal or step(named, ...)
  end
end

-- From ARGV[8] on come the screen names that the text mentions, in lower case.
ops.draft = unless_posted(function(named)
  put(false)
  put_user(actor)
  put(named.parent and named.parent.id)
  if named.parent then
    put_user(named.parent.author)
  end
  local embedded = named.quoted or named.original
  put(embedded and embedded.id)
  if not (embedded and put_status(NOBODY, embedded.id, named.quoted)) then
    put('')
  end
  for i = 8, #ARGV do
    put(call('HGET', base .. 'names', ARGV[i]))
  end
end)

local function store(named, id, packed, body, located, seq, logged)
  local stamp = new_stamp()
  local fields = { 'packed', packed, 'author', actor, 'body', body, 'stamp', stamp, 'seq', seq }
  local function set(field, value)
    if value then
      fields[#fields + 1] = field
      fields[#fields + 1] = value
    end
  end
  set('logged', logged and '1')
  set('located', located == '1' and '1')
  for role, status in pairs(named) do
    set(role, status.id)
  end
  save('status', id, unpack(fields))
  call('ZADD', of('statuses', actor), stamp, id)
  call('ZADD', of('home', actor), stamp, id)
  trim_home(actor)
  if named.parent then
    call('ZADD', of('replies', named.parent.id), stamp, id)
  end
  if named.original then
    call('ZADD', of('reposts', named.original.id), stamp, id)
    call('HSET', of('reposted', actor), named.original.id, id)
  end
  return stamp
end

-- shown holds the ids of the statuses that the event embeds. The event's entry,
-- if the status is for the log, starts at ARGV[15].
ops.commit = unless_posted(function(named, id, packed, body, located, was_protected, shown, fanout_limit)
  local ENTRY = 15
  if not record('status', id) and call('HEXISTS', base .. 'gone', id) == 0 then
    if (record('user', actor).protected == '1') ~= (was_protected == '1') then
      return 'stale'
    end
    for embedded in string.gmatch(shown, '%d+') do
      if not access(NOBODY, embedded) then
        return 'stale'
      end
    end
    local appended = ARGV[ENTRY] and append(ENTRY)
    if appended and appended[1] ~= 'ok' then
      return 'withheld'
    end
    local seq = appended and appended[3] or call('HGET', meta, 'head') or '0'
    local stamp, followers = store(named, id, packed, body, located, seq, appended), size('followers', actor)
    if followers > tonumber(fanout_limit) then
      call('ZADD', base .. 'merged', stamp, actor)
    elseif followers > 0 then
      save('status', id, 'sent', '1')
      enqueue('fan_out', id, actor, stamp, '0')
    end
    remember(ARGV[3], ARGV[4], id)
  end
  put(true)
  return answer_status(id)
end)

