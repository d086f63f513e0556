package social

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"firehose/storage/status"
)

// usualStatusBytes holds the JSON of most statuses.
const usualStatusBytes = 1536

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
		public, earlier, err := n.draft(ctx, p)
		if err != nil {
			return nil, err
		}
		if earlier != 0 {
			// The try that posted it may not have reached the replicas.
			return readStatus(n.change(ctx, postScript, "posted", p.actor, earlier))
		}
		// A stale draft means that someone's protection changed since it was read.
		if posted, err := n.commit(ctx, p, public); !errors.Is(err, errStale) {
			return posted, err
		}
	}
}

// draft returns the new status as the public would see it, or the id of the one that the request made before.
func (n *Network) draft(ctx context.Context, p posting) (_ *Status, earlier status.ID, _ error) {
	args, content := p.args(), p.content
	content.Entities.Mentions = slices.Clone(content.Entities.Mentions)
	for _, mention := range content.Entities.Mentions {
		args = append(args, strings.ToLower(mention.ScreenName))
	}
	in, err := n.run(ctx, postScript, "draft", p.actor, args...)
	if err != nil {
		return nil, 0, err
	}
	if earlier = in.id(); earlier != 0 {
		return nil, earlier, nil
	}
	s := &Status{user: new(*in.user())}
	if s.id, err = n.log.NewID(ctx); err != nil {
		return nil, 0, err
	}
	s.user.statuses++
	content.CreatedAt = timestamp()
	if parent := identity(in.id()); parent.ID != 0 {
		author := in.user()
		content.ReplyToStatus, content.ReplyToStatusStr = &parent.ID, &parent.IDStr
		content.ReplyToUser, content.ReplyToUserStr, content.ReplyToName = &author.id, new(author.id.String()), &author.screenName
	}
	embeddedID, embedded := in.id(), in.status()
	if p.quoted != 0 {
		content.IsQuote, content.QuotedID, content.QuotedIDStr, s.quoted = true, embeddedID, embeddedID.String(), embedded
	} else if embedded != nil {
		embedded.reposts++
		s.original, s.reposts = embedded, embedded.reposts
	}
	for i := range content.Entities.Mentions {
		content.Entities.Mentions[i].Identity = identity(in.id()) // Zero if nobody has the name.
	}
	stored, err := json.Marshal(&content)
	s.content = string(stored)
	return s, 0, cmp.Or(err, in.err)
}

func (n *Network) commit(ctx context.Context, p posting, public *Status) (*Status, error) {
	stored := public.content
	if public.original != nil {
		if err := public.repeat(); err != nil {
			return nil, err
		}
	}
	for logged := !public.user.protected; ; {
		var event status.Event
		var embedded strings.Builder
		if logged {
			// It passes through ingest's parser, so that the log holds one kind of status.
			parser := status.Parser{Limits: status.Limits{Bytes: math.MaxInt, Nesting: math.MaxInt}}
			var err error
			if event, err = parser.Parse(public.AppendJSON(make([]byte, 0, usualStatusBytes))); err != nil {
				return nil, err
			}
			for _, ref := range event.Embedded {
				embedded.WriteString(ref.ID.String() + " ")
			}
		}
		args := p.args(public.id, packed(public.id), stored, p.content.Coordinates != nil, public.user.protected, embedded.String(), n.options.FanoutLimit)
		if logged {
			args = n.log.EntryArgs(args, event)
		}
		switch posted, err := readStatus(n.change(ctx, postScript, "commit", p.actor, args...)); {
		case err == nil:
			return cmp.Or(posted, public), nil
		case !errors.Is(err, errWithheld):
			return nil, err
		}
		// The log withholds what an author wrote before or during a spell of protection.
		// As in ingest, a quote goes without it, and a repost of it is not logged.
		logged = public.cutQuote()
	}
}

// cutQuote removes what the status or its original quotes, and reports whether there was any.
func (s *Status) cutQuote() bool {
	s = cmp.Or(s.original, s)
	had := s.quoted != nil
	s.quoted = nil
	return had
}
