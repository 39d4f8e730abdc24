package events_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/events"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

const day = 24 * time.Hour

// team has a store in a file, which every step opens anew, as another process would.
type team struct {
	*testing.T
	path string
	now  time.Time
	runs int
}

func newTeam(t *testing.T) *team {
	return &team{T: t, path: filepath.Join(t.TempDir(), "history.db"), now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
}

func (t *team) feed(projects ...string) events.Feed {
	store, err := sqlite.Open(t.Context(), t.path)
	require.NoError(t, err)
	t.Cleanup(func() { store.Close() })
	now := t.now
	clock := func() time.Time { return now }
	engine, err := flakewarden.New(flakewarden.WithStore(store), flakewarden.WithClock(clock))
	require.NoError(t, err)
	return events.Feed{Engine: engine, Projects: projects, Now: clock}
}

// triage judges a run in which the test fails, and passes on retry if it flakes. It returns the proposals.
func (t *team) triage(project, name string, flakes bool) []string {
	t.runs, t.now = t.runs+1, t.now.Add(time.Minute)
	test := evidence.Test{Suite: "cart", Name: name}
	run := evidence.Run{ID: fmt.Sprint(t.path, t.runs), Project: project, Commit: fmt.Sprint(t.path, t.runs), Branch: "main"}
	run.Results = []evidence.Result{{Test: test, Outcome: evidence.Fail, Message: "LockTimeout: the lock was not released"}}
	if flakes {
		run.Results = append(run.Results, evidence.Result{Test: test, Outcome: evidence.Pass})
	}
	a, err := t.feed().Engine.Triage(t.Context(), run)
	require.NoError(t, err)
	return a.Verdicts[0].Proposals
}

func (t *team) approve(id string) {
	queue := t.feed().Engine.Queue()
	p, err := queue.Get(t.Context(), id)
	require.NoError(t, err)
	_, err = queue.Decide(t.Context(), p, route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest})
	require.NoError(t, err)
}

// read returns what follows the cursor, and moves that on.
func (t *team) read(cursor *string, projects ...string) (said []string) {
	list, err := t.feed(projects...).After(t.Context(), *cursor)
	require.NoError(t, err)
	for _, e := range list {
		said, *cursor = append(said, string(e.Type)+" "+e.Name), e.Cursor
	}
	return said
}

func TestEachEventComesOnce(t *testing.T) {
	team, cursor := newTeam(t), ""
	assert.Empty(t, team.read(&cursor))
	lock, queue := team.triage("", "TestLock", true), team.triage("", "TestQueue", true)
	assert.Equal(t, []string{"flake TestLock", "proposal TestLock", "flake TestQueue", "proposal TestQueue"}, team.read(&cursor))

	team.triage("", "TestLock", true)
	team.triage("", "TestTotal", false)
	assert.Empty(t, team.read(&cursor), "neither a known flake nor a defect is one")

	team.approve(lock[0])
	team.approve(queue[0])
	assert.ElementsMatch(t, []string{"decision TestLock", "decision TestQueue"}, team.read(&cursor))
	for range 3 {
		team.triage("", "TestQueue", false)
	}
	assert.Equal(t, []string{"trip TestQueue"}, team.read(&cursor))

	team.now = team.now.Add(82 * day)
	assert.Empty(t, team.read(&cursor))
	team.now = team.now.Add(2 * day)
	assert.Equal(t, []string{"expiring TestLock"}, team.read(&cursor))
	team.now = team.now.Add(day)
	assert.Empty(t, team.read(&cursor))
	team.now = team.now.Add(7 * day)
	assert.Equal(t, []string{"expired TestLock"}, team.read(&cursor))
	team.triage("", "TestLock", true) // This stores the expiry that was given out already.
	assert.Equal(t, []string{"proposal TestLock"}, team.read(&cursor))
}

func TestNoneIsMissedThatIsDatedEarlierOrMergedIn(t *testing.T) {
	team, shard, cursor := newTeam(t), newTeam(t), ""
	shard.triage("", "TestShard", true)
	shard.read(new(""))
	team.now = team.now.Add(10 * day)
	team.triage("", "TestLock", true)
	team.read(&cursor)

	team.now = team.now.Add(-time.Hour)
	team.triage("", "TestSlowClock", true)
	assert.Equal(t, []string{"flake TestSlowClock", "proposal TestSlowClock"}, team.read(&cursor))

	_, err := upkeep.Merge(t.Context(), team.feed().Engine, []flakewarden.Store{shard.feed().Engine.Store()}, upkeep.MergeOptions{Project: "shop"})
	require.NoError(t, err)
	assert.Equal(t, []string{"flake TestShard", "proposal TestShard"}, team.read(&cursor, "shop"))
	assert.Len(t, team.read(new("")), 6)
}

func TestAFlakeThatHistoryHadIsNotNews(t *testing.T) {
	team := newTeam(t)
	team.triage("", "TestLock", true)
	first, store := team.now, team.feed().Engine.Store()
	known, err := store.List(t.Context(), record.Key(record.Flake)) // The first release kept none.
	require.NoError(t, err)
	known[0].Value = nil
	require.NoError(t, store.Put(t.Context(), known...))

	team.now = team.now.Add(10 * day)
	team.triage("", "TestLock", true)
	all, err := team.feed().After(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, events.Flake, all[0].Type)
	assert.Equal(t, first, all[0].At)
}

func TestAnotherStoresCursorIsRefused(t *testing.T) {
	team, other, cursor := newTeam(t), newTeam(t), ""
	team.triage("", "TestLock", true)
	other.triage("", "TestOther", true)
	other.read(&cursor)
	for _, cursor := range []string{cursor, "nonsense"} {
		_, err := team.feed().After(t.Context(), cursor)
		assert.ErrorIs(t, err, events.ErrCursor)
	}
}

func TestReadersAtOnceAgreeOnTheOrder(t *testing.T) {
	team := newTeam(t)
	for i := range 5 {
		team.triage("", fmt.Sprint("Test", i), true)
	}
	lists := make([][]events.Event, 4)
	var readers sync.WaitGroup
	for i := range lists {
		feed := team.feed()
		readers.Go(func() { lists[i], _ = feed.After(t.Context(), "") })
	}
	readers.Wait()
	require.Len(t, lists[0], 10)
	for _, list := range lists {
		assert.Equal(t, lists[0], list)
	}
}

func TestAFollowerGoesOnWhereItStopped(t *testing.T) {
	team := newTeam(t)
	team.triage("", "TestOld", true)
	team.now = team.now.Add(2 * day)
	team.triage("", "TestLock", true)
	team.triage("shop", "TestOtherProject", true)

	var handled []string
	refused := events.Proposal
	follow := func() error {
		return team.feed("").Follow(t.Context(), "bot", func(_ context.Context, e events.Event) error {
			if e.Type == refused {
				return errors.New("the chat is down")
			}
			handled = append(handled, string(e.Type)+" "+e.Name)
			return nil
		})
	}
	require.ErrorContains(t, follow(), "the chat is down")
	refused, team.now = "", team.now.Add(5*day)
	require.NoError(t, follow())
	require.NoError(t, follow())
	assert.Equal(t, []string{"flake TestLock", "proposal TestLock"}, handled)
}

func TestWebhook(t *testing.T) {
	team := newTeam(t)
	team.triage("", "TestLock", true)
	var mu sync.Mutex
	var posted []events.Event
	statuses := []int{http.StatusInternalServerError, http.StatusTemporaryRedirect, http.StatusNoContent, http.StatusOK}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		body, _ := io.ReadAll(r.Body)
		mac := hmac.New(sha256.New, []byte("secret"))
		mac.Write(body)
		assert.Equal(t, "sha256="+hex.EncodeToString(mac.Sum(nil)), r.Header.Get("X-Flakewarden-Signature-256"))
		assert.Equal(t, "/key-in-the-path", r.URL.Path, "no redirect is followed")
		var e events.Event
		assert.NoError(t, json.Unmarshal(body, &e))
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(statuses[len(posted)])
		posted = append(posted, e)
	}))
	hook := events.Webhook{URL: server.URL + "/key-in-the-path", Secret: "secret"}

	assert.ErrorContains(t, events.Webhook{URL: hook.URL}.Deliver(t.Context(), team.feed()), "no secret")
	assert.ErrorContains(t, events.Webhook{URL: "file:///x", Secret: "s"}.Deliver(t.Context(), team.feed()), "http://")
	assert.ErrorContains(t, hook.Deliver(t.Context(), team.feed()), "500")
	assert.ErrorContains(t, hook.Deliver(t.Context(), team.feed()), "307")
	assert.NoError(t, hook.Deliver(t.Context(), team.feed()))
	assert.NoError(t, hook.Deliver(t.Context(), team.feed()))
	server.Close()
	require.Len(t, posted, 4)
	assert.Equal(t, posted[0], posted[2])
	assert.Equal(t, events.Proposal, posted[3].Type)

	team.approve(posted[3].Proposal)
	err := hook.Deliver(t.Context(), team.feed())
	require.Error(t, err)
	assert.NotContains(t, err.Error(), "key-in-the-path")
}
