-- Shared by every script here. ARGV[1] names an operation in ops, ARGV[2] is the
-- user who acts or '0' for nobody, and the rest are the operation's own.
-- docs/social.md lists the keys.
local HOME_SIZE, NOBODY = 1000, '0'
local call, base = redis.call, key('social:')
local ops, actor = {}, ARGV[2]

local function of(name, id)
  return base .. name .. ':' .. id
end

local function has(name, id, member)
  return call('ZSCORE', of(name, id), member) and true or false
end

local function size(name, id)
  return call('ZCARD', of(name, id))
end

-- A chat's key names both of its users, so only they can reach it.
local function chat_of(one, other)
  return of('chat', one < other and one .. ':' .. other or other .. ':' .. one)
end

-- A stamp orders everything that is listed newest first. No two are equal, and
-- unlike ids they ascend across nodes.
local function new_stamp()
  return digits(call('HINCRBY', base .. 'state', 'stamp', 1))
end

local FIELDS = {
  user = { 'packed', 'screen_name', 'name', 'description', 'company', 'image', 'protected', 'created_at',
    'notice', 'withheld', 'scrubbed' },
  status = { 'packed', 'author', 'body', 'stamp', 'seq', 'logged', 'sent', 'located', 'parent', 'quoted', 'original', 'views' },
}
local loaded = { user = {}, status = {} }

-- Returns a user or a status, or false.
local function record(kind, id)
  if loaded[kind][id] == nil then
    local values = call('HMGET', of(kind, id), unpack(FIELDS[kind]))
    local found = values[1] and { id = id } or false
    if found then
      for i, field in ipairs(FIELDS[kind]) do
        found[field] = values[i]
      end
    end
    loaded[kind][id] = found
  end
  return loaded[kind][id]
end

local function save(kind, id, ...)
  call('HSET', of(kind, id), ...)
  loaded[kind][id] = nil
end

local function drop(kind, id)
  call('UNLINK', of(kind, id))
  loaded[kind][id] = false
end

-- A job is words with spaces between them, the first of which names it in work.lua.
local function enqueue(...)
  call('RPUSH', base .. 'jobs', table.concat({ ... }, ' '))
end

-- An operation answers with what it puts, unless it returns the name of a refusal.
local reply, reply_bytes = { 'ok' }, 0

local function put(value)
  if type(value) == 'number' then
    value = digits(value)
  elseif type(value) ~= 'string' then
    value = value and '1' or ''
  end
  reply[#reply + 1], reply_bytes = value, reply_bytes + #value
end

local function put_all(values)
  for _, value in ipairs(values) do
    put(value)
  end
end

-- Returns what the actor's earlier request with an idempotency key left, if
-- there was one, and a refusal if that request was another.
local function recall(idempotency, digest)
  local kept = idempotency ~= '' and call('GET', of('once', actor .. ':' .. idempotency))
  if kept and string.sub(kept, 1, #digest) ~= digest then
    return nil, 'key_reused'
  end
  return kept and string.sub(kept, #digest + 1)
end

local function remember(idempotency, digest, value)
  if idempotency ~= '' then
    call('SET', of('once', actor .. ':' .. idempotency), digest .. value, 'EX', 24 * 3600)
  end
end

