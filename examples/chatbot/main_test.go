package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/parttest"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

// fakeChat is a room that keeps its messages in order.
type fakeChat struct {
	chat
	mu         sync.Mutex
	down       bool
	ids, texts []string
	presses    map[string]press
}

func newFakeChat(t *testing.T) *fakeChat {
	f := &fakeChat{presses: map[string]press{}}
	mux := http.NewServeMux()
	mux.HandleFunc("PUT /messages/{id}", func(w http.ResponseWriter, r *http.Request) {
		f.mu.Lock()
		defer f.mu.Unlock()
		var message struct{ Text string }
		if f.down || json.NewDecoder(r.Body).Decode(&message) != nil {
			http.Error(w, "no", http.StatusServiceUnavailable)
			return
		}
		id := r.PathValue("id")
		if _, posted := f.presses[id]; !posted {
			f.presses[id], f.ids, f.texts = press{}, append(f.ids, id), append(f.texts, message.Text)
		}
		_ = json.NewEncoder(w).Encode(f.presses[id])
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	f.url = server.URL
	return f
}

func (f *fakeChat) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func TestAnApprovalInTheChatExcusesTheFlake(t *testing.T) {
	ctx, room := t.Context(), newFakeChat(t)
	options := checkout.Options{Dir: t.TempDir(), Getenv: func(string) string { return "" }}
	repo, err := checkout.Load(ctx, options)
	require.NoError(t, err)
	engine, err := repo.Open(ctx)
	require.NoError(t, err)
	defer engine.Close()
	test := evidence.Test{Suite: "cart", Name: "TestLock"}
	failure := evidence.Result{Test: test, Outcome: evidence.Fail, Message: "LockTimeout: the lock was not released"}
	_, err = engine.Triage(ctx, evidence.Run{Commit: "a", Results: []evidence.Result{failure, {Test: test, Outcome: evidence.Pass}}})
	require.NoError(t, err)

	room.locked(func() { room.down = true })
	require.ErrorContains(t, run(ctx, room.chat, options), "503")
	room.locked(func() { room.down = false })
	require.NoError(t, run(ctx, room.chat, options))
	room.locked(func() { room.presses[room.ids[0]] = press{"Approve", "reviewer"} })
	require.NoError(t, run(ctx, room.chat, options))

	require.Len(t, room.texts, 3)
	assert.Contains(t, room.texts[0], "Stop this one failure from blocking")
	assert.Equal(t, []string{
		"cart TestLock flaked in a new way.", "A quarantine for cart TestLock was approved by reviewer.",
	}, room.texts[1:])
	a, err := engine.Triage(ctx, evidence.Run{Commit: "b", Results: []evidence.Result{failure}})
	require.NoError(t, err)
	assert.Equal(t, flakewarden.Green, a.Status)
}

func TestTheReviewerKeepsItsContract(t *testing.T) {
	parttest.Reviewer(t, func(t *testing.T) parttest.People {
		room := newFakeChat(t)
		return parttest.People{
			Reviewer: func() flakewarden.Reviewer { return room.chat },
			Questions: func() (n int) {
				room.locked(func() { n = len(room.ids) })
				return n
			},
			Answer: func(p route.Proposal, state route.State) {
				button := map[route.State]string{route.Approved: "Approve", route.Rejected: "Reject"}[state]
				room.locked(func() { room.presses[p.Digest] = press{button, "reviewer"} })
			},
		}
	})
}
