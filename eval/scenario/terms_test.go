package scenario

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

func buffer(n int) string { return fmt.Sprintf("buffer holds %d bytes, want under 128", n) }

// wait lets days go by, and has the test pass at the end of them.
func (g *gated) wait(days int) {
	g.now = g.now.Add(time.Duration(days) * aDay)
	g.passes(1)
}

// excuses tries a failure on a branch of its own, and records nothing.
func (g *gated) excuses(messages ...string) bool {
	a, err := g.Judge(g.ctx, g.next(fmt.Sprint("topic-", g.runs), messages...))
	require.NoError(g.t, err)
	return a.Status == flakewarden.Green
}

func (g *gated) onlyPending() route.Proposal {
	pending := g.proposals(route.Pending)
	require.Len(g.t, pending, 1)
	return pending[0]
}

func TestWhatCountsAsARecovery(t *testing.T) {
	type step struct {
		branch, message string
		edit            func(*evidence.Run)
	}
	again := func(r *evidence.Run) { r.Commit = "same" }
	changes := func(file string) func(*evidence.Run) {
		return func(r *evidence.Run) { r.ChangedFiles = []string{file} }
	}
	reverts := func(r *evidence.Run) { r.CommitMessages = []string{`Revert "Cache the cart"`} }
	fork := func(r *evidence.Run) { r.Commit, r.Untrusted = "same", true }
	const inCart = "cart_test.go:9: the lock was not released"
	fails, passes := step{"main", inCart, nil}, step{"main", "", nil}
	for name, tc := range map[string]struct {
		steps    []step
		proposed bool
	}{
		"a job that is run again":   {[]step{{"topic", inCart, again}, {"topic", "", again}}, true},
		"one failure on main":       {[]step{fails, passes}, true},
		"two failures on main":      {[]step{fails, fails, passes}, true},
		"with a branch in between":  {[]step{fails, {"topic", "", nil}, passes}, true},
		"three failures on main":    {[]step{fails, fails, fails, passes}, false},
		"no pass yet":               {[]step{fails, {"topic", "", nil}}, false},
		"work on a branch":          {[]step{{"topic", inCart, nil}, {"topic", "", nil}}, false},
		"a fork's rerun":            {[]step{{"topic", inCart, fork}, {"topic", "", fork}}, false},
		"a revert":                  {[]step{fails, {"main", "", reverts}}, false},
		"a fix of the same file":    {[]step{{"main", inCart, changes("cart.go")}, {"main", "", changes("cart.go")}}, false},
		"a fix of the failing file": {[]step{fails, {"main", "", changes("cart_test.go")}}, false},
	} {
		for _, imported := range []bool{false, true} {
			g := newGated(t)
			g.passes(3)
			for _, s := range tc.steps {
				run := g.next(s.branch, s.message)
				if run.ChangedFiles = nil; s.edit != nil {
					s.edit(&run)
				}
				if imported {
					require.NoError(t, g.Record(g.ctx, run))
				} else {
					g.triage(run)
				}
			}
			assert.Equal(t, tc.proposed, len(g.proposals()) == 1, "%s, imported: %v", name, imported)
		}
	}
}

func TestAnOutageThatEndsProposesNothing(t *testing.T) {
	g := newGated(t)
	for _, message := range []string{knownFlake, ""} {
		run := g.next("main", message)
		for i := range 25 {
			run.Results = append(run.Results, named(fmt.Sprint("Test", i), run.Results[0]))
		}
		run.Commit = "same"
		g.triage(run)
	}
	assert.Empty(t, g.proposals())
}

func TestWideningIsANewRevision(t *testing.T) {
	g := newGated(t)
	g.passes(10)
	g.triage(g.next("main", buffer(200), ""))
	first := g.decide(g.onlyPending(), route.Approved)
	assert.False(t, g.excuses(buffer(300)))

	g.triage(g.next("topic", buffer(300)))
	assert.Empty(t, g.proposals(route.Pending), "it did not recover")

	g.triage(g.next("main", buffer(900), ""))
	wider := g.onlyPending()
	assert.Equal(t, []any{first.ID, 2, "buffer holds <n> bytes, want under 128"}, []any{wider.ID, wider.Revision, wider.Pattern.Text})
	assert.True(t, g.excuses(buffer(200)), "what was approved holds meanwhile")
	assert.False(t, g.excuses(buffer(300)))

	g.decide(wider, route.Rejected)
	assert.True(t, g.excuses(buffer(200)), "and after a refusal")
	assert.False(t, g.excuses(buffer(900)))

	reopened, err := g.Queue().Reopen(g.ctx, wider, "reviewer", "")
	require.NoError(t, err)
	g.decide(reopened, route.Approved)
	assert.True(t, g.excuses(buffer(300)))
	assert.False(t, g.excuses(buffer(90000)))

	g.triage(g.next("main", buffer(90000), ""))
	_, err = g.Queue().Withdraw(g.ctx, g.onlyPending(), "reviewer", "")
	require.NoError(t, err)
	assert.False(t, g.excuses(buffer(200)), "a withdrawal ends every revision")
}

func TestARefusedWideningLeavesTheFilesEntry(t *testing.T) {
	laptop := newGated(t)
	laptop.triage(laptop.next("main", buffer(200), ""))
	entry, _ := laptop.decide(laptop.onlyPending(), route.Approved).Quarantine()

	g := newGated(t, file(&[]route.Quarantine{entry}))
	g.triage(g.next("main", buffer(900), ""))
	require.Equal(t, entry.ID(), g.onlyPending().ID)
	g.decide(g.onlyPending(), route.Rejected)
	assert.True(t, g.excuses(buffer(200)))
}

func file(entries *[]route.Quarantine) flakewarden.Option {
	return flakewarden.WithQuarantines(func(context.Context) ([]route.Quarantine, error) { return *entries, nil })
}

func TestEveryFailureOfAnAttemptNeedsItsQuarantine(t *testing.T) {
	both := func(g *gated, messages ...string) evidence.Run {
		run := g.next(fmt.Sprint("topic-", g.runs), messages...)
		run.Results[0].Stack = knownFlake + "\n" + evidence.NextFailure + "\n" + otherFault
		return run
	}
	g, _ := quarantined(t)
	a := g.triage(both(g, knownFlake))
	assert.NotEqual(t, flakewarden.Green, a.Status)
	assert.Contains(t, fmt.Sprint(a.Verdicts[0].Reasons), "does not cover this one: "+otherFault)

	g.triage(both(g, knownFlake, ""))
	assert.Equal(t, otherFault, g.decide(g.onlyPending(), route.Approved).Pattern.Text)
	assert.True(t, g.excuses(otherFault))
	assert.Equal(t, flakewarden.Green, g.triage(both(g, knownFlake)).Status)
}

func TestAQuarantineFromImportedRunsHoldsInACheckout(t *testing.T) {
	const message = "cart_test.go:1: no webhook came"
	line := "t.Error(late)"
	source := flakewarden.WithSource(func(context.Context, evidence.Run, evidence.Test, string) []byte { return []byte(line) })
	for imported, coversOtherLine := range map[bool]bool{true: true, false: false} {
		g := newGated(t, source)
		line = "t.Error(late)"
		if run := g.next("main", message, ""); imported {
			require.NoError(t, g.Record(g.ctx, run))
		} else {
			g.triage(run)
		}
		g.decide(g.onlyPending(), route.Approved)
		g.triage(g.next("main", message, ""))
		assert.Empty(t, g.proposals(route.Pending))
		assert.True(t, g.excuses(message))
		line = "t.Error(other)"
		assert.Equal(t, coversOtherLine, g.excuses(message))
	}
}

func TestARecoveryRenewsAndQuietLetsItLapse(t *testing.T) {
	stored, p := quarantined(t)
	entry, _ := p.Quarantine()
	filed := newGated(t, file(&[]route.Quarantine{entry}))
	filed.now = stored.now
	for name, g := range map[string]*gated{"stored": stored, "filed": filed} {
		g.wait(80)
		g.triage(g.next("main", otherFault, ""))
		assert.NotContains(t, fmt.Sprint(g.fails("early").Verdicts[0].Reasons), "lapses", name)
		g.wait(4)
		assert.Contains(t, fmt.Sprint(g.fails("late").Verdicts[0].Reasons), "lapses on 2026-05-30", "%s: no recovery renewed it", name)

		g.triage(g.next("main", knownFlake, ""))
		g.wait(89)
		assert.True(t, g.excuses(knownFlake), name)
		g.wait(2)
		assert.False(t, g.excuses(knownFlake), name)
	}
}

func TestAFlakeThatOutlastsItsQuietDaysIsProposedWithMore(t *testing.T) {
	g, p := quarantined(t)
	assert.Equal(t, route.DefaultQuietDays, p.QuietDays)
	g.wait(120)
	g.triage(g.next("main", knownFlake, ""))
	assert.False(t, g.excuses(knownFlake))
	assert.Contains(t, g.decide(g.onlyPending(), route.Approved).Summary, "quiet for 365 days")
	g.wait(300)
	assert.True(t, g.excuses(knownFlake))
}

func TestAPersonIsAskedAgainEachYear(t *testing.T) {
	for _, answers := range []bool{true, false} {
		g, _ := quarantined(t)
		for range 5 {
			g.wait(68)
			assert.Empty(t, g.proposals(route.Pending))
			g.triage(g.next("main", knownFlake, ""))
		}
		again := g.onlyPending()
		assert.True(t, g.excuses(knownFlake))
		if answers {
			g.decide(again, route.Approved)
		}
		g.wait(26)
		assert.Equal(t, answers, g.excuses(knownFlake))
	}
}

func TestAFixedTermIsNotRenewed(t *testing.T) {
	g, _ := quarantined(t, flakewarden.WithRouter(route.Policy{Days: 7}))
	g.wait(6)
	g.triage(g.next("main", knownFlake, ""))
	assert.True(t, g.excuses(knownFlake))
	g.wait(1)
	assert.False(t, g.excuses(knownFlake))
}

func TestAQuarantineNeedsRecentHistory(t *testing.T) {
	g, _ := quarantined(t)
	g.now = g.now.Add(15 * aDay)
	a := g.fails("topic")
	assert.NotEqual(t, flakewarden.Green, a.Status)
	assert.Contains(t, fmt.Sprint(a.Verdicts[0].Reasons), "no run of this test since 2026-03-01")
	g.passes(1)
	assert.True(t, g.excuses(knownFlake))
}

func TestABarredSuiteHasNoQuarantine(t *testing.T) {
	barred := false
	g, _ := quarantined(t, flakewarden.WithNeverQuarantine(func(evidence.Test) bool { return barred }))
	barred = true
	assert.False(t, g.excuses(knownFlake))

	a := g.triage(g.next("main", otherFault, ""))
	assert.Equal(t, flakewarden.Green, a.Status, "a true retry still counts")
	assert.Contains(t, fmt.Sprint(a.Verdicts[0].Reasons), "No quarantine can be proposed: never_quarantine")
	require.NoError(t, g.Record(g.ctx, g.next("main", buffer(1), "")))
	assert.Empty(t, g.proposals(route.Pending))
	_, err := g.Quarantine(g.ctx, flakewarden.QuarantineRequest{Test: gatedTest, By: "reviewer"})
	assert.ErrorContains(t, err, "never_quarantine")
}

func TestDeletingAnEntryEndsTheStoresCopy(t *testing.T) {
	entries := []route.Quarantine{}
	g, p := quarantined(t, file(&entries))
	g.passes(1)
	assert.True(t, g.excuses(knownFlake), "it is not merged yet")

	entry, _ := p.Quarantine()
	entries = []route.Quarantine{entry}
	g.passes(1)
	entries = nil
	assert.True(t, g.excuses(knownFlake), "the file cannot be read")
	entries = []route.Quarantine{}
	assert.False(t, g.excuses(knownFlake))
	g.triage(g.next("topic", ""))
	assert.Len(t, g.proposals(route.Approved), 1, "a branch may have an old base")
	g.passes(1)
	assert.Len(t, g.proposals(route.Withdrawn), 1)

	entries = []route.Quarantine{entry}
	assert.True(t, g.excuses(knownFlake), "the deletion is reverted")
}

func TestNoReleaseWithoutAChange(t *testing.T) {
	for name, edit := range map[string]func(*evidence.Run, string){
		"the same commit":  func(r *evidence.Run, failed string) { r.Commit = failed },
		"only prose":       func(r *evidence.Run, _ string) { r.ChangedFiles = []string{"README.md"} },
		"unknown commits":  func(r *evidence.Run, _ string) { r.Commit = "" },
		"an unmerged fix":  func(r *evidence.Run, _ string) { r.Branch = "fix" },
		"a fork's passes":  func(r *evidence.Run, _ string) { r.Untrusted = true },
		"passes in caches": func(r *evidence.Run, _ string) { r.Results[0].Cached = true },
	} {
		g, p := quarantined(t)
		for range 70 {
			run := g.next("main", "")
			edit(&run, p.LastSeen.Commit)
			g.triage(run)
		}
		g.passes(58)
		assert.Empty(t, g.proposals(route.Pending), name)
		g.passes(1)
		assert.Equal(t, route.KindRelease, g.onlyPending().Kind, name)
	}
}

func TestOneReleaseEndsAllOfATestsQuarantines(t *testing.T) {
	other := newGated(t)
	other.triage(other.next("main", buffer(1), ""))
	entry, _ := other.decide(other.onlyPending(), route.Approved).Quarantine()

	g := newGated(t, file(&[]route.Quarantine{entry}))
	for _, message := range []string{knownFlake, otherFault} {
		g.triage(g.next("main", message, ""))
		g.decide(g.onlyPending(), route.Approved)
	}
	g.passes(29)
	g.onlyPending()
	require.NoError(t, g.Record(g.ctx, g.next("fix", knownFlake)))
	assert.Empty(t, g.proposals(route.Pending), "it failed in a run that was only recorded")

	g.passes(29)
	g.decide(g.onlyPending(), route.Approved)
	for _, message := range []string{knownFlake, otherFault, buffer(1)} {
		assert.False(t, g.excuses(message), message)
	}
}

func TestAPersonAddsAQuarantine(t *testing.T) {
	g := newGated(t)
	add := func() ([]route.Proposal, error) {
		return g.Quarantine(g.ctx, flakewarden.QuarantineRequest{Test: gatedTest, By: "reviewer"})
	}
	g.passes(1)
	_, err := add()
	assert.ErrorIs(t, err, evidence.ErrNotFound)

	for _, n := range []int{200, 900} {
		g.triage(g.next(fmt.Sprint("branch-", n), buffer(n)))
		g.passes(1)
		added, err := add()
		require.NoError(t, err)
		assert.Equal(t, buffer(n), added[0].Pattern.Text)
	}
	assert.True(t, g.excuses(buffer(200)))
	assert.False(t, g.excuses(buffer(500)), "no recovery showed the value to vary")

	run := g.triage(g.next("broken", otherFault)).Run
	require.NoError(t, g.Confirm(g.ctx, flakewarden.Feedback{Run: run, Test: gatedTest, Label: evidence.RealDefect, By: "maintainer"}))
	_, err = add()
	assert.ErrorContains(t, err, "confirmed this failure")
}

func TestAnEntryWithOnlyASignature(t *testing.T) {
	const slow, stuck = "search took 104ms", "search took 48.2s"
	var entries []route.Quarantine
	g := newGated(t, file(&entries))
	a := g.triage(g.next("topic", slow))
	g.passes(1)
	entry := route.Quarantine{Test: gatedTest, Signature: a.Verdicts[0].Signature, ApprovedBy: "reviewer", ApprovedAt: g.now, Expires: g.now.Add(aDay)}
	entries = []route.Quarantine{entry}
	assert.True(t, g.excuses("search took 150ms"))
	assert.False(t, g.excuses(stuck), "it has the signature, but is far from the failure that was approved")

	entries[0].Signature = "of an earlier release"
	blocked, err := g.Judge(g.ctx, g.next("other", slow))
	require.NoError(t, err)
	assert.Contains(t, fmt.Sprint(blocked.Verdicts[0].Reasons), "flakewarden quarantine write")

	entries[0].LastSeen.Run, entries[0].Message = a.Run, slow
	assert.True(t, g.excuses(slow), "the run that it names tells what was approved")
	assert.False(t, g.excuses(stuck))
	entries[0].Message = otherFault
	assert.False(t, g.excuses(slow), "that run is another store's")
}

func TestAnEditedEntryOutranksTheStoresCopy(t *testing.T) {
	var entries []route.Quarantine
	g := newGated(t, file(&entries))
	g.triage(g.next("main", buffer(200), ""))
	g.triage(g.next("main", buffer(800), ""))
	entry, _ := g.decide(g.onlyPending(), route.Approved).Quarantine()
	assert.True(t, g.excuses(buffer(2000)))

	entry.Pattern.Seen, entry.QuietDays, entry.Expires = []string{"200..210"}, 0, g.now.Add(2*aDay)
	entries = []route.Quarantine{entry}
	assert.False(t, g.excuses(buffer(2000)))
	assert.True(t, g.excuses(buffer(205)))
	g.wait(3)
	assert.False(t, g.excuses(buffer(205)))
}
