package social

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"firehose/storage/status"
)

var postScript = newScript("edges.lua", "post.lua")

// Post stores a status, logs it unless its author is protected, and queues it for
// the followers, all in one step. A second call with the same idempotency key,
// unless that is empty, returns the first one's status.
func (n *Network) Post(ctx context.Context, actor status.ID, draft Draft, idempotencyKey string) (*Status, error) {
	content, err := draft.content()
	if err != nil {
		return nil, err
	}
	once, err := newOnce(idempotencyKey, draft)
	if err != nil {
		return nil, err
	}
	return n.publish(ctx, posting{actor: actor, once: once, content: content, parent: draft.ReplyTo, quoted: draft.Quote})
}

// Repost posts a public status again under the actor's name, and returns the repost. Each user has at most one.
func (n *Network) Repost(ctx context.Context, actor, id status.ID) (*Status, error) {
	return n.publish(ctx, posting{actor: actor, original: id})
}

// posting is a status on its way in.
type posting struct {
	actor, parent, quoted, original status.ID
	once
	content Content
}

// args starts the arguments of both steps.
func (p posting) args(rest ...any) []any {
	return append([]any{p.key, p.digest, p.parent, p.quoted, p.original}, rest...)
}

func (n *Network) publish(ctx context.Context, p posting) (*Status, error) {
	defer n.wake()
	for {
		public, finished, err := n.draft(ctx, p)
		if err != nil || finished {
			return public, err
		}
		// A stale draft means that someone's protection changed since it was read.
		if posted, err := n.commit(ctx, p, public); !errors.Is(err, errStale) {
			return posted, err
		}
	}
}

// draft returns the new status as the public would see it, or the finished one if it was posted before.
func (n *Network) draft(ctx context.Context, p posting) (_ *Status, finished bool, _ error) {
	args, mentioned := p.args(), make(map[string]int)
	for _, mention := range p.content.Entities.Mentions {
		name := strings.ToLower(mention.ScreenName)
		if _, seen := mentioned[name]; !seen {
			mentioned[name], args = len(mentioned), append(args, name)
		}
	}
	in, err := n.run(ctx, postScript, "draft", p.actor, args...)
	if err != nil {
		return nil, false, err
	}
	if in.flag() {
		earlier := in.status()
		return earlier, true, in.err
	}
	id, err := n.log.NewID(ctx)
	if err != nil {
		return nil, false, err
	}
	s := &Status{Identity: identity(id), Content: p.content, User: new(*in.user())}
	s.CreatedAt = timestamp()
	s.User.Statuses++
	if parent := identity(in.id()); parent.ID != 0 {
		author := in.user()
		s.ReplyToStatus, s.ReplyToStatusStr = &parent.ID, &parent.IDStr
		s.ReplyToUser, s.ReplyToUserStr, s.ReplyToName = &author.ID, &author.IDStr, &author.ScreenName
	}
	embeddedID, embedded := in.id(), in.status()
	if p.quoted != 0 {
		s.IsQuote, s.QuotedID, s.QuotedIDStr, s.Quoted = true, embeddedID, embeddedID.String(), embedded
	} else if embedded != nil {
		embedded.Reposts++
		s.Original, s.Reposts = embedded, embedded.Reposts
	}
	s.Entities.Mentions = slices.Clone(s.Entities.Mentions)
	for i := range s.Entities.Mentions {
		mention := &s.Entities.Mentions[i]
		user, _ := status.ParseID(in.Reply[mentioned[strings.ToLower(mention.ScreenName)]]) // Zero if nobody has the name.
		mention.Identity = identity(user)
	}
	return s, false, in.err
}

func (n *Network) commit(ctx context.Context, p posting, public *Status) (*Status, error) {
	body, err := json.Marshal(public.Content)
	if err != nil {
		return nil, err
	}
	if public.Original != nil {
		public.repeat(public.Original)
	}
	for logged := !public.User.Protected; ; {
		var events []status.Event
		var shown strings.Builder
		if logged {
			event, err := public.event()
			if err != nil {
				return nil, err
			}
			events = append(events, event)
			for _, ref := range event.Embedded {
				shown.WriteString(ref.ID.String() + " ")
			}
		}
		args := p.args(public.ID, packed(public.ID), body, public.Coordinates != nil, public.User.Protected, shown.String(), n.options.FanoutLimit)
		if logged {
			args = n.log.EntryArgs(args, events...)
		}
		in, err := n.change(ctx, postScript, "commit", p.actor, args...)
		if !errors.Is(err, errWithheld) {
			return read(func(in *reader) *Status { in.flag(); return in.status() })(in, err)
		}
		// The log still withholds what an author wrote before a spell of protection.
		// As in ingest, a quote goes without it, and a repost of it is not logged.
		logged = public.cutQuote()
	}
}

// cutQuote removes what the status or its original quotes, and reports whether there was any.
func (s *Status) cutQuote() bool {
	if s.Original != nil {
		s = s.Original
	}
	had := s.Quoted != nil
	s.Quoted = nil
	return had
}

// event passes the status through ingest's parser, so that the log holds one kind of status.
func (s *Status) event() (status.Event, error) {
	line, err := json.Marshal(s)
	if err != nil {
		return status.Event{}, err
	}
	parser := status.Parser{Limits: status.Limits{Bytes: math.MaxInt, Nesting: math.MaxInt}}
	return parser.Parse(line)
}
