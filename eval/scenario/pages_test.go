package scenario

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

const (
	pageWithButton  = `<h1>Cart</h1><button id="pay">Pay</button>`
	pageWithNewID   = `<h1>Cart</h1><button id="go">Pay</button>`
	pageWithoutIt   = `<h1>Cart</h1>`
	waitedForButton = "locator.click: Timeout 500ms exceeded.\n  - waiting for locator('#pay')"
)

func onPage(outcome evidence.Outcome, markup string) evidence.Result {
	return evidence.Result{
		Test: evidence.Test{Suite: "cart", Name: "pays"}, Outcome: outcome, Message: waitedForButton,
		Attachments: []evidence.Attachment{{Name: "page", ContentType: "text/html", Body: []byte(markup)}},
	}
}

// pageWatcher is an engine with a router that notes the failure it was last shown.
type pageWatcher struct {
	*flakewarden.Engine
	t       *testing.T
	failure evidence.Result
}

func (w *pageWatcher) Route(_ context.Context, c *evidence.Case, _ evidence.Verdict) (route.Plan, error) {
	w.failure = c.Failure()
	return route.Plan{Action: evidence.Escalate}, nil
}

func watchPages(t *testing.T) *pageWatcher {
	t.Helper()
	w := &pageWatcher{t: t}
	var err error
	w.Engine, err = flakewarden.New(flakewarden.WithRouter(w))
	require.NoError(t, err)
	return w
}

func (w *pageWatcher) triage(branch string, results ...evidence.Result) []evidence.Verdict {
	w.t.Helper()
	a, err := w.Triage(w.t.Context(), evidence.Run{Branch: branch, Results: results})
	require.NoError(w.t, err)
	return a.Verdicts
}

func (w *pageWatcher) keptPages() []evidence.Record {
	w.t.Helper()
	records, err := w.Store().List(w.t.Context(), record.Key("page"))
	require.NoError(w.t, err)
	return records
}

func TestPagesTellWhatBecameOfTheElement(t *testing.T) {
	w := watchPages(t)
	w.triage("main", onPage(evidence.Pass, pageWithButton))

	v := w.triage("rename", onPage(evidence.Fail, pageWithNewID))[0]
	assert.Equal(t, &evidence.Element{Selector: "#pay", Fate: evidence.Renamed, Replacement: "#go"}, w.failure.Element)
	assert.Equal(t, "- <button id=\"pay\"> Pay\n+ <button id=\"go\"> Pay", w.failure.DOMDiff)
	assert.Equal(t, evidence.SelectorChanged, v.Cause)
	assert.True(t, v.Blocking)
	assert.Len(t, w.failure.Attachments, 1, "routers draft baselines from them")

	v = w.triage("remove", onPage(evidence.Fail, pageWithoutIt))[0]
	assert.Equal(t, evidence.RealDefect, v.Label)
	assert.Equal(t, evidence.ElementRemoved, v.Cause)

	v = w.triage("slow", onPage(evidence.Fail, pageWithoutIt), onPage(evidence.Pass, pageWithButton))[0]
	assert.Equal(t, evidence.Late, w.failure.Element.Fate)
	assert.False(t, v.Blocking)

	elsewhere := onPage(evidence.Pass, pageWithButton)
	elsewhere.Report = "another cell"
	v = w.triage("matrix", onPage(evidence.Fail, pageWithoutIt), elsewhere)[0]
	assert.Equal(t, evidence.ElementRemoved, v.Cause, "a pass in another report is no retry")
}

func TestABranchKeepsItsPagesToItself(t *testing.T) {
	w := watchPages(t)
	w.triage("main", onPage(evidence.Pass, pageWithButton))
	w.triage("redesign", onPage(evidence.Pass, pageWithoutIt))

	w.triage("other", onPage(evidence.Fail, pageWithoutIt))
	assert.NotEmpty(t, w.failure.DOMDiff)
	w.triage("redesign", onPage(evidence.Fail, pageWithoutIt))
	assert.Empty(t, w.failure.DOMDiff)
}

func TestPagesOfAnUntrustedRunAreNotRead(t *testing.T) {
	w := watchPages(t)
	w.triage("main", onPage(evidence.Pass, pageWithButton))
	kept := w.keptPages()
	for _, outcome := range []evidence.Outcome{evidence.Pass, evidence.Fail} {
		_, err := w.Triage(t.Context(), evidence.Run{Branch: "main", Untrusted: true, Results: []evidence.Result{onPage(outcome, pageWithNewID)}})
		require.NoError(t, err)
	}
	assert.Equal(t, kept, w.keptPages())
	assert.Nil(t, w.failure.Element)
	assert.Empty(t, w.failure.Attachments)
}

func TestJudgeKeepsNoPages(t *testing.T) {
	w := watchPages(t)
	_, err := w.Judge(t.Context(), evidence.Run{Results: []evidence.Result{onPage(evidence.Pass, pageWithButton)}})
	require.NoError(t, err)
	assert.Empty(t, w.keptPages())
}

func TestPagesAreRedacted(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	w := watchPages(t)
	w.triage("main", onPage(evidence.Pass, "<p>"+token))
	assert.Contains(t, string(w.keptPages()[0].Value), "[REDACTED]")
	w.triage("main", onPage(evidence.Fail, "<b>"+token))
	assert.Equal(t, "- <p> [REDACTED]\n+ <b> [REDACTED]", w.failure.DOMDiff)
}
