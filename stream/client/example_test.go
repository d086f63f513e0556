package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/url"

	"firehose/stream/client"
)

func ExampleClient_Ingest() {
	c, stop := throwawayServer()
	defer stop()

	receipt, err := c.Ingest(context.Background(), []byte(`{"text":"hi","user":{"id_str":"7"}}
{"text":"by nobody"}`), "greetings-1")
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(receipt.Accepted, "accepted")
	for _, rejected := range receipt.Errors {
		fmt.Printf("line %d: %s\n", rejected.Line, rejected.Message)
	}
	// Output:
	// 1 accepted
	// line 2: the status has no author: give "user" an "id_str"
}

func ExampleClient_Events() {
	c, stop := throwawayServer(
		`{"id_str":"1","text":"Coffee first","user":{"id_str":"7"}}`,
		`{"id_str":"2","text":"Tea, please","user":{"id_str":"8"}}`,
		`{"id_str":"3","text":"More #coffee","user":{"id_str":"8"}}`,
	)
	defer stop()

	// Without live=false the loop would go on, and reconnect as needed.
	stream := client.Stream{Route: client.Filter, Params: url.Values{"track": {"coffee"}, "live": {"false"}}, Cursor: client.Oldest}
	for event, err := range c.Events(context.Background(), stream) {
		if err != nil {
			log.Panic(err)
		}
		if event.Kind == client.KindStatus {
			var status struct{ Text string }
			if err := json.Unmarshal([]byte(event.JSON), &status); err != nil {
				log.Panic(err)
			}
			fmt.Println(event.ID, status.Text)
		}
	}
	// Output:
	// 1 Coffee first
	// 3 More #coffee
}

// A program that stores the cursor of every event, checkpoints too, can stop and go on later.
func ExampleClient_Events_resume() {
	c, stop := throwawayServer(`{"id_str":"1","text":"one","user":{"id_str":"7"}}`, `{"id_str":"2","text":"two","user":{"id_str":"7"}}`)
	defer stop()

	cursor := client.Oldest
	for run := 1; run <= 2; run++ {
		for event, err := range c.Events(context.Background(), client.Stream{Cursor: cursor}) {
			if err != nil {
				log.Panic(err)
			}
			if cursor = event.Cursor; event.Kind == client.KindStatus {
				fmt.Println("run", run, "read status", event.ID)
				break
			}
		}
	}
	// Output:
	// run 1 read status 1
	// run 2 read status 2
}

func ExampleProblem() {
	c, stop := throwawayServer()
	defer stop()

	for _, err := range c.Events(context.Background(), client.Stream{Cursor: "made-up"}) {
		if problem, ok := errors.AsType[*client.Problem](err); ok {
			fmt.Println(problem.Status, problem.Code)
		}
	}
	// Output: 400 cursor_invalid
}
