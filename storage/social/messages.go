package social

import (
	"context"

	"github.com/go-json-experiment/json"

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
	Letter
	SenderName    string `json:"sender_screen_name"`
	RecipientName string `json:"recipient_screen_name"`
	Sender        *User  `json:"sender"`
	Recipient     *User  `json:"recipient"`
}

// Conversation is the other user of an exchange of messages, and its latest.
type Conversation struct {
	User *User   `json:"user"`
	Last Message `json:"last_message"`
}

func (r *reader) conversation() Conversation {
	letter, actor, other := decode[Letter](r), r.user(), r.user()
	sender, recipient := actor, other
	if letter.SenderID != actor.ID {
		sender, recipient = other, actor
	}
	return Conversation{other, Message{letter, sender.ScreenName, recipient.ScreenName, sender, recipient}}
}

func (r *reader) message() Message { return r.conversation().Last }

var messagesScript = newScript("page.lua", "messages.lua")

// Send gives a user a message, which never enters the log. The idempotency key is as for Post.
func (n *Network) Send(ctx context.Context, actor, recipient status.ID, words, idempotencyKey string) (Message, error) {
	if err := checkText(words); err != nil {
		return Message{}, err
	}
	letter := Letter{
		Text: words, Entities: extract(words, nil),
		SenderID: actor, SenderIDStr: actor.String(), RecipientID: recipient, RecipientIDStr: recipient.String(),
	}
	once, err := newOnce(idempotencyKey, letter)
	if err != nil {
		return Message{}, err
	}
	id, err := n.log.NewID(ctx)
	if err != nil {
		return Message{}, err
	}
	letter.Identity, letter.CreatedAt = identity(id), timestamp()
	body, err := json.Marshal(letter)
	if err != nil {
		return Message{}, err
	}
	return read((*reader).message)(n.change(ctx, messagesScript, "send", actor, recipient, once.key, once.digest, body))
}

// Messages lists what the actor and a user have sent each other.
func (n *Network) Messages(ctx context.Context, actor, other status.ID, paging Paging) (Page[Message], error) {
	return collect(paging, endless, n.steps(ctx, messagesScript, "messages", actor, other), (*reader).message)
}

// Conversations lists the actor's conversations by their latest message.
func (n *Network) Conversations(ctx context.Context, actor status.ID, paging Paging) (Page[Conversation], error) {
	return collect(paging, endless, n.steps(ctx, messagesScript, "conversations", actor, actor), (*reader).conversation)
}
