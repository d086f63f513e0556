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

-- Both steps start with the same five arguments. Returns what resolve finds for
-- them, or else the id of the status that the request has made before, or the refusal.
local function examine(idempotency, digest, parent, quoted, original)
  local earlier, refusal = recall(idempotency, digest)
  local named
  if not earlier and not refusal then
    named, refusal = resolve(parent, quoted, original)
    earlier = named and named.original and call('HGET', of('reposted', actor), named.original.id)
  end
  return not earlier and named, earlier, refusal
end

ops.posted = answer_status

-- Puts the id of an earlier status, or else '' and what goes into a new one.
-- From ARGV[8] on come the screen names that the text mentions, in lower case.
function ops.draft(...)
  local named, earlier, refusal = examine(...)
  put(earlier)
  if not named then
    return refusal
  end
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
  if ARGV[8] then
    put_all(call('HMGET', base .. 'names', unpack(ARGV, 8)))
  end
end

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

-- Returns the refusal, if the log may not have one of the statuses that an event
-- embeds. One that was never logged stays out, for its delete would not be logged.
local function refuse_embedded(ids)
  for id in string.gmatch(ids, '%d+') do
    if not access(NOBODY, id) then
      return 'stale'
    elseif not was_logged(id) then
      return 'withheld'
    end
  end
end

-- Puts the status, unless the actor sees it just as it was drafted. The event's
-- entry, if the status is for the log, starts at ARGV[15].
function ops.commit(idempotency, digest, parent, quoted, original, id, packed, body, located, was_protected, embedded, fanout_limit)
  local ENTRY = 15
  if is_known(id) then
    return answer_status(id)
  end
  local named, earlier, refusal = examine(idempotency, digest, parent, quoted, original)
  if not named then
    return refusal or answer_status(earlier)
  end
  refusal = (call('HGET', of('user', actor), 'protected') == '1') ~= (was_protected == '1') and 'stale' or refuse_embedded(embedded)
  if refusal then
    return refusal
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
  remember(idempotency, digest, id)
  return (named.quoted or named.original) and answer_status(id)
end

