-- Shared by every script here. ARGV[1] names an operation in ops, ARGV[2] is the
-- user who acts or '0' for nobody, and the rest are the operation's own.
-- docs/social.md lists the keys.
local HOME_SIZE, NOBODY = 1000, '0'
local call, base = redis.call, key('social:')
local ops, actor = {}, ARGV[2]

local function of(name, id)
  return base .. name .. ':' .. id
end

-- Returns a member's stamp, or false.
local function has(name, id, member)
  return call('ZSCORE', of(name, id), member)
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

local loaded = { user = {}, status = {} }
-- How many bytes of statuses and messages the script has read, which a step of a list is bounded by.
local bytes_read = 0

-- Returns a user, or false. A page reads many records, so each table is made whole and never has to grow.
local function user_of(id)
  local user = loaded.user[id]
  if user == nil then
    local got = call('HMGET', of('user', id), 'packed', 'screen_name', 'name', 'description', 'company', 'image', 'protected',
      'created_at', 'notice', 'withheld', 'scrubbed')
    user = got[1] and {
      id = id, packed = got[1], screen_name = got[2], name = got[3], description = got[4] or '', company = got[5] or '',
      image = got[6] or '', protected = got[7] == '1', created_at = got[8],
      notice = got[9], withheld = got[10] and tonumber(got[10]) or 0, scrubbed = got[11] and tonumber(got[11]) or 0,
    }
    loaded.user[id] = user
  end
  return user
end

-- Returns what it takes to show a status, or false. Its hash also has stamp, parent, logged and sent.
local function status_of(id)
  local status = loaded.status[id]
  if status == nil then
    local got = call('HMGET', of('status', id), 'packed', 'author', 'body', 'seq', 'located', 'quoted', 'original', 'views')
    status = got[1] and {
      id = id, packed = got[1], author = got[2], body = got[3], seq = got[4], located = got[5], quoted = got[6],
      original = got[7], views = got[8] or '0',
    }
    loaded.status[id], bytes_read = status, bytes_read + #(got[3] or '')
  end
  return status
end

local function exists(kind, id)
  return call('EXISTS', of(kind, id)) == 1
end

-- Reports whether a status was ever posted.
local function is_known(id)
  return exists('status', id) or call('HEXISTS', base .. 'gone', id) == 1
end

local function was_logged(id)
  return call('HEXISTS', of('status', id), 'logged') == 1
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
local reply = { 'ok' }

-- Puts a string, or '' for false or nil.
local function put(text)
  reply[#reply + 1] = text or ''
end

local function put_all(texts)
  local before = #reply
  for i = 1, #texts do
    reply[before + i] = texts[i] or ''
  end
end

-- Puts strings as one, as reader.fields reads it, since each costs both ends more than its bytes do. UTF-8 has no byte 255.
local function put_fields(fields)
  reply[#reply + 1] = table.concat(fields, '\255')
end

-- Returns the size of a set as a string. Most are empty, and formatting is slow.
local function count(name, id)
  local members = call('ZCARD', of(name, id))
  return members == 0 and '0' or digits(members)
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

