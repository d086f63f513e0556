package social

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"firehose/storage/status"
)

// Letter is the part of a message that never changes. Its JSON is stored.
type Letter struct {
	Identity
	CreatedAt      string    `json:"created_at"`
	Text           string    `json:"text"`
	Entities       Entities  `json:"entities"`
	SenderID       status.ID `json:"sender_id"`
	SenderIDStr    string    `json:"sender_id_str"`
	RecipientID    status.ID `json:"recipient_id"`
	RecipientIDStr string    `json:"recipient_id_str"`
}

// Message is a direct message.
type Message struct {
	// letter is the JSON of a Letter.
	letter            string
	sender, recipient *User
}

// AppendJSON implements Object.
func (m *Message) AppendJSON(out []byte) []byte {
	return open(out).stored(m.letter).
		text("sender_screen_name", m.sender.screenName).text("recipient_screen_name", m.recipient.screenName).
		object("sender", m.sender).object("recipient", m.recipient).close()
}

// conversation is the other user of an exchange of messages, and its latest.
type conversation struct {
	user *User
	last *Message
}

func (c conversation) AppendJSON(out []byte) []byte {
	return open(out).object("user", c.user).object("last_message", c.last).close()
}

func (r *reader) conversation() conversation {
	letter, actor, other := r.Text(), r.user(), r.user()
	if status.ID(gjson.Get(letter, "sender_id").Int()) == actor.id {
		return conversation{other, &Message{letter, actor, other}}
	}
	return conversation{other, &Message{letter, other, actor}}
}

func (r *reader) message() *Message { return r.conversation().last }

var messagesScript = newScript("page.lua", "messages.lua")

// Send gives a user a message, which never enters the log. The idempotency key is as for Post.
func (n *Network) Send(ctx context.Context, actor, recipient status.ID, words, idempotencyKey string) (*Message, error) {
	if err := checkText(words); err != nil {
		return nil, err
	}
	letter := Letter{
		Text: words, Entities: extract(words, nil),
		SenderID: actor, SenderIDStr: actor.String(), RecipientID: recipient, RecipientIDStr: recipient.String(),
	}
	once, err := newOnce(idempotencyKey, letter)
	if err != nil {
		return nil, err
	}
	id, err := n.log.NewID(ctx)
	if err != nil {
		return nil, err
	}
	letter.Identity, letter.CreatedAt = identity(id), timestamp()
	body, err := json.Marshal(letter)
	if err != nil {
		return nil, err
	}
	return read((*reader).message)(n.change(ctx, messagesScript, "send", actor, recipient, once.key, once.digest, body))
}

// Messages lists what the actor and a user have sent each other.
func (n *Network) Messages(ctx context.Context, actor, other status.ID, page Page) error {
	return page.write(endless, n.list(ctx, messagesScript, "messages", actor, other, readStep((*reader).message)))
}

// Conversations lists the actor's conversations by their latest message.
func (n *Network) Conversations(ctx context.Context, actor status.ID, page Page) error {
	return page.write(endless, n.list(ctx, messagesScript, "conversations", actor, actor, readStep((*reader).conversation)))
}
