package release

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/snapshot"
	"github.com/flakewarden/flakewarden/route"
)

func TestVersion1KeepsItsRuns(t *testing.T) {
	file, err := os.Open("testdata/version1.jsonl")
	require.NoError(t, err)
	defer file.Close()
	var want []evidence.Run
	for run, err := range runfile.Read(t.Context(), file) {
		require.NoError(t, err)
		want = append(want, run)
	}
	store := openVersion1(t)
	require.NoError(t, write(t, store))
	want, got := signedToday(want), allRuns(t, store)
	assert.Empty(t, cmp.Diff(want, got, cmpopts.SortSlices(func(a, b evidence.Result) int { return a.Compare(b.Test) })))
}

// The adapters' own tests read their kinds of record, whose types are not exported.
func TestVersion1KeepsItsRecords(t *testing.T) {
	ReadsWhole[flakewarden.Assessment](t, "assessment")
	ReadsWhole[evidence.Precedent](t, "proved", "confirmed")
	ReadsWhole[route.Proposal](t, "proposal")
	ReadsWhole[route.Event](t, "audit")
	ReadsWhole[snapshot.LastPass](t, record.Page)
	ReadsWhole[history.Rename](t, "rename")
}

func TestWhatVersion1LearnedAndApprovedStillHolds(t *testing.T) {
	now := time.Date(2026, 3, 3, 9, 0, 0, 0, time.UTC)
	engine, err := flakewarden.New(flakewarden.WithStore(openVersion1(t)), flakewarden.WithClock(func() time.Time { return now }))
	require.NoError(t, err)

	proposals, err := engine.Queue().List(t.Context(), route.Filter{})
	require.NoError(t, err)
	var states []string
	for _, p := range proposals {
		states = append(states, fmt.Sprint(p.Kind, " ", p.State))
	}
	slices.Sort(states)
	assert.Equal(t, []string{"baseline rejected", "quarantine approved", "repair pending"}, states)

	judge := func(suite, name, message, stack string, attachments ...evidence.Attachment) evidence.Verdict {
		a, err := engine.Judge(t.Context(), evidence.Run{Project: "shop", Branch: "next", Results: []evidence.Result{
			{Test: evidence.Test{Suite: suite, Name: name}, Outcome: evidence.Fail, Message: message, Stack: stack, Attachments: attachments},
		}})
		require.NoError(t, err)
		return a.Verdicts[0]
	}
	const late, drain = "no reply from 127.0.0.1:5555 after 3s", "shop/cart.Drain(0x2)\n\t/src/cart/drain.go:11 +0x2d"
	assert.NotEmpty(t, judge("cart", "TestQueue", late, drain).Quarantine, "the quarantine")
	assert.Equal(t, evidence.ByScorer, judge("cart", "TestDrain", late, drain).DecidedBy, "the rename")
	assert.Equal(t, evidence.Flaky, judge("cart", "TestOther", late, drain).Label, "the proof")
	assert.Equal(t, evidence.Environment, judge("mail", "TestSend", "the sandbox's quota is used up", "").Label, "the person's word")
	page := evidence.Attachment{Name: "page", ContentType: "text/html", Body: []byte("<h1>Cart</h1>")}
	assert.Equal(t, evidence.ElementRemoved, judge("ui", "pays", "waiting for locator('#pay')", "", page).Cause, "the page")
}
