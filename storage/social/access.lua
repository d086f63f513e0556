-- Who may see what. No status leaves Redis but through put_status, which asks access.

local author_tombstones, status_tombstones = key('authors'), key('deletes:ids')

-- Reports whether a viewer may see what a user writes, and whom they follow and are followed by.
local function may_see(viewer, user)
  return not user.protected or viewer == user.id or has('following', viewer, user.id)
end

-- Returns the sequence numbers before which ingested notices withhold a user's
-- statuses: all of them, and the located ones. The tombstone that users leave
-- by turning protected is for replays alone, since their followers still read them.
local function withheld_before(user)
  if not user.all_before then
    local seqs = call('ZMSCORE', author_tombstones, 'u' .. user.packed, 'g' .. user.packed)
    user.all_before = math.max(seqs[1] and tonumber(seqs[1]) ~= tonumber(user.notice or 0) and tonumber(seqs[1]) or 0, user.withheld)
    user.located_before = math.max(seqs[2] and tonumber(seqs[2]) or 0, user.scrubbed)
  end
  return user.all_before, user.located_before
end

-- Makes that outlast the tombstones, which expire and are overwritten.
local function keep_withheld(user)
  local all, located = withheld_before(user)
  save('user', user.id, 'withheld', digits(all), 'scrubbed', digits(located))
end

local function has_tombstone(status, author)
  if status.buried == nil then
    local all, located = withheld_before(author)
    status.buried = tonumber(status.seq) < (status.located and math.max(all, located) or all) or
      call('HEXISTS', status_tombstones, status.packed) == 1
  end
  return status.buried
end

-- Returns a status if a viewer may see it, and otherwise nil and the refusal.
local function access(viewer, id)
  local status = status_of(id)
  if not status then
    return nil, call('HEXISTS', base .. 'gone', id) == 1 and 'gone' or 'no_status'
  end
  local author = user_of(status.author)
  if not author or has_tombstone(status, author) then
    return nil, 'gone'
  elseif not may_see(viewer, author) then
    return nil, 'protected'
  elseif status.original then
    local original, refusal = access(viewer, status.original)
    return original and status, refusal
  end
  return status
end

-- Is access for what acts on a status: to act on a repost is to act on its original.
local function access_original(viewer, id)
  local status, refusal = access(viewer, id)
  return status and status_of(status.original or id), refusal
end

-- Returns the refusal, if the actor may not see a user's lists.
local function refuse_lists(id)
  local user = user_of(id)
  return not user and 'no_user' or not may_see(actor, user) and 'protected'
end

-- Puts a user, if there is one, as reader.user reads it. A reply holds each profile once.
local function put_user(id)
  local user = user_of(id)
  if user then
    put(id)
    if not user.shown then
      user.shown = true
      put_fields({ user.screen_name, user.name, user.description, user.company, user.image, user.protected and '1' or '',
        user.created_at, count('followers', id), count('following', id), count('statuses', id), count('favorites', id) })
    end
  end
  return user
end

-- Puts a status, if the viewer may see it, as reader.status reads it. A quoted
-- status comes without its own quote.
local function put_status(viewer, id, is_quoted)
  local status, refusal = access(viewer, id)
  if not status then
    return nil, refusal
  end
  local subject = status.original or id
  local reposts, fans = count('reposts', subject), count('fans', subject)
  local quoted = not is_quoted and status.quoted and access(viewer, status.quoted)
  put_fields({ id, reposts, fans, count('replies', subject), status.views,
    reposts ~= '0' and call('HGET', of('reposted', viewer), subject) or '', fans ~= '0' and has('fans', subject, viewer) or '',
    status.original or '', quoted and quoted.id or '' })
  put(status.body)
  put_user(status.author)
  if status.original then
    put_status(viewer, status.original)
  end
  if quoted then
    put_status(viewer, quoted.id, true)
  end
  return status
end

local function show_status(id)
  return put_status(actor, id)
end

-- Answers with one status, or returns the refusal.
local function answer_status(id)
  local _, refusal = show_status(id)
  return refusal
end

