-- Who may see what. No status leaves Redis but through put_status, which asks access.

-- Reports whether a viewer may see what a user writes, and whom they follow and are followed by.
local function may_see(viewer, user)
  return user.protected ~= '1' or viewer == user.id or has('following', viewer, user.id)
end

-- Returns the sequence numbers before which ingested notices withhold a user's
-- statuses: all of them, and the located ones. The tombstone that users leave
-- by turning protected is for replays alone, since their followers still read them.
local function withheld_before(user)
  if not user.all_before then
    local seqs = call('ZMSCORE', key('authors'), 'u' .. user.packed, 'g' .. user.packed)
    local all = tonumber(seqs[1] or 0)
    user.all_before = math.max(all ~= tonumber(user.notice or 0) and all or 0, tonumber(user.withheld or 0))
    user.located_before = math.max(tonumber(seqs[2] or 0), tonumber(user.scrubbed or 0))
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
      call('HEXISTS', key('deletes:ids'), status.packed) == 1
  end
  return status.buried
end

-- Returns a status if a viewer may see it, and otherwise nil and the refusal.
local function access(viewer, id)
  local status = record('status', id)
  if not status then
    return nil, call('HEXISTS', base .. 'gone', id) == 1 and 'gone' or 'no_status'
  end
  local author = record('user', status.author)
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
  return status and record('status', status.original or id), refusal
end

-- Returns the refusal, if the actor may not see a user's lists.
local function refuse_lists(id)
  local user = record('user', id)
  return not user and 'no_user' or not may_see(actor, user) and 'protected'
end

-- Puts a user, if there is one, as reader.user reads it. A reply holds each profile once.
local function put_user(id)
  local user = record('user', id)
  if user then
    put(id)
    if not user.shown then
      user.shown = true
      put_all({ user.screen_name, user.name, user.description, user.company, user.image, user.protected == '1', user.created_at,
        size('followers', id), size('following', id), size('statuses', id), size('favorites', id) })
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
  local reposts, fans = size('reposts', subject), size('fans', subject)
  put_all({ id, status.body, reposts, fans, size('replies', subject), status.views or '0',
    reposts > 0 and call('HEXISTS', of('reposted', viewer), subject) == 1, fans > 0 and has('fans', subject, viewer) })
  put_user(status.author)
  if not (status.original and put_status(viewer, status.original)) then
    put('')
  end
  if is_quoted or not (status.quoted and put_status(viewer, status.quoted, true)) then
    put('')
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

