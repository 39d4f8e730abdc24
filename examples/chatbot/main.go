// Chatbot posts a store's events to a team's chat, and takes approvals there. Run it from cron:
//
//	CHAT_URL=https://chat.example.com/rooms/ci FLAKEWARDEN_DB=postgres://… chatbot
//
// Its chat is a plain one: a PUT of a message under an ID posts it once, and returns the
// button that a reviewer has pressed. Messages are plain text, since test names are untrusted.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/events"
	"github.com/flakewarden/flakewarden/route"
)

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	err := run(ctx, chat{url: os.Getenv("CHAT_URL")}, checkout.Options{})
	if cancel(); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, room chat, options checkout.Options) error {
	repo, err := checkout.Load(ctx, options)
	if err != nil {
		return err
	}
	engine, err := repo.Open(ctx, flakewarden.WithReviewer(room))
	if err != nil {
		return err
	}
	defer engine.Close()
	_, reviewErr := engine.CollectReviews(ctx, nil)
	feed := events.Feed{Engine: engine.Engine}
	return errors.Join(reviewErr, feed.Follow(ctx, "chatbot", room.announce))
}

type chat struct{ url string }

type press struct{ Button, User string }

func (c chat) announce(ctx context.Context, e events.Event) error {
	if e.Type == events.Proposal { // Review posts those, with buttons.
		return nil
	}
	_, err := c.put(ctx, e.ID, e.Summary)
	return err
}

// Review posts under the digest, so a person is asked once, and answers for just what they saw.
func (c chat) Review(ctx context.Context, p route.Proposal) (route.Decision, error) {
	question := fmt.Sprintf("%s said %q. %s\n%s", p.Test, p.Message, p.Summary, p.Covers())
	if p.Change != nil {
		question += p.Change.Diff
	}
	pressed, err := c.put(ctx, p.Digest, question, "Approve", "Reject")
	state := map[string]route.State{"Approve": route.Approved, "Reject": route.Rejected}[pressed.Button]
	if err != nil || state == "" {
		return route.Decision{}, err
	}
	return route.Decision{State: state, By: pressed.User, Digest: p.Digest}, nil
}

func (c chat) put(ctx context.Context, id, text string, buttons ...string) (pressed press, err error) {
	body, _ := json.Marshal(map[string]any{"text": text, "buttons": buttons})
	request, err := http.NewRequestWithContext(ctx, http.MethodPut, c.url+"/messages/"+id, bytes.NewReader(body))
	if err != nil {
		return pressed, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return pressed, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return pressed, fmt.Errorf("the chat answered %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&pressed)
	return pressed, err
}
