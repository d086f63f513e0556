package api_test

import (
	"net"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"firehose/storage/redistest"
	"firehose/stream/api/apitest"
)

// socialWrite matches a script's last key and the name of an operation that changes something.
var socialWrite = regexp.MustCompile(`\{0\}:\S*\r\n\$\d+\r\n(create|update|close|follow|approve|unfollow|commit|view|favorite|delete|send|count)\r\n`)

// forgetful stands before a Redis, and hangs up instead of passing on the first reply to each social write.
type forgetful struct {
	seen sync.Map
	lost atomic.Int64
	// losing, if it is set, is sent a value as the next post's reply is lost, and holds back the retry until it is closed.
	losing atomic.Pointer[chan struct{}]
}

func (f *forgetful) relay(client, server net.Conn) {
	defer client.Close()
	defer server.Close()
	var write atomic.Pointer[string]
	go func() {
		defer server.Close()
		pump(client, server, func(request []byte) bool {
			if write.Store(nil); socialWrite.Match(request) {
				write.Store(new(string(request[socialWrite.FindIndex(request)[0]:])))
			}
			return true
		})
	}()
	pump(server, client, func(reply []byte) bool {
		request := write.Swap(nil)
		if request == nil || reply[0] == '-' {
			return true
		}
		_, again := f.seen.LoadAndDelete(*request)
		if !again {
			f.seen.Store(*request, true)
			f.lost.Add(1)
			if strings.Contains(*request, "\r\ncommit\r\n") && f.losing.Load() != nil {
				losing := *f.losing.Swap(nil)
				losing <- struct{}{}
				<-losing
			}
		}
		return again
	})
}

func pump(from, to net.Conn, pass func([]byte) bool) {
	for buffer := make([]byte, 1<<20); ; {
		n, err := from.Read(buffer)
		if err != nil || !pass(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (f *forgetful) before(t *testing.T, redis *redistest.Server) *redistest.Server {
	front := &redistest.Server{Client: redis.Client, Socket: redis.Socket + ".front"}
	listener, err := net.Listen("unix", front.Socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial("unix", redis.Socket); err == nil {
				go f.relay(client, server)
			}
		}
	}()
	return front
}

func TestASocialWriteWhoseReplyIsLostHappensOnce(t *testing.T) {
	t.Parallel()
	var link forgetful
	node := apitest.StartOn(t, link.before(t, redistest.Start(t)))
	ada, bob := socialApp(node).SignUp("ada"), socialApp(node).SignUp("bob")
	bob.Follow(ada)
	kept, erased := ada.Post("#kept"), ada.Post("erased")
	ada.Erase(erased)
	repost := bob.Put("/me/reposts/" + kept).Get("id_str").Str
	bob.Put("/me/favorites/" + kept)
	message := bob.Want(201, "POST /me/messages/"+ada.ID, `{"text":"hi"}`).Get("id_str").Str
	wantFields(t, bob.Get("/statuses/"+kept), "view_count", "1", "retweet_count", "1", "favorite_count", "1",
		"user.followers_count", "1", "user.statuses_count", "1")
	wantTags(t, bob, "kept=1")
	ada.Lists("/me/messages/"+bob.ID, message)
	node.Settle()
	bob.Lists("/me/home", repost, kept)
	bob.Protect(true)
	bob.Want(204, "DELETE /me", "")
	wantLabels(t, node.Replay(wholeStream), kept, "-"+erased, "user_protect", "user_delete")
	if lost := link.lost.Load(); lost < 13 {
		t.Errorf("only %d replies were lost", lost)
	}
}

func TestAPostWhoseReplyIsLostSucceedsThoughItsParentGoesBeforeTheRetry(t *testing.T) {
	node, ada, bob, _ := startSocial(t)
	var link forgetful
	bob.Caller = socialApp(apitest.StartOn(t, link.before(t, node.Redis)))
	parent, losing := ada.Post("soon gone"), make(chan struct{})
	link.losing.Store(&losing)
	go func() {
		defer close(losing)
		<-losing
		ada.Erase(parent)
	}()
	ada.Lists("/users/"+bob.ID+"/statuses", bob.Post("an answer", replyTo, parent))
	ada.Want(410, "GET /statuses/"+parent, "")
}

func TestAnAccountStaysUntilEveryShardHasItsTombstone(t *testing.T) {
	const tombstones = "firehose:{1}:authors"
	node, ada, _, _ := startSocial(t, sharded)
	node.Redis.Do("SET", tombstones, "a key of the wrong type fails the shard's script")
	if reply := ada.Call("DELETE /me", ""); reply.Status < 500 {
		t.Fatalf("with a failing shard the delete answered %d", reply.Status)
	}
	node.Redis.Do("DEL", tombstones)
	ada.Want(204, "DELETE /me", "")
	if count := node.Redis.Client.ZCard(t.Context(), tombstones).Val(); count != 1 {
		t.Errorf("the shard has %d tombstones, want 1", count)
	}
}
