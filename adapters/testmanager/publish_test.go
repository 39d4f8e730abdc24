package testmanager_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/testmanager"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
	"github.com/flakewarden/flakewarden/route"
)

func (s *site) publish(e *uipathtest.Execution) testmanager.Published {
	s.t.Helper()
	done, err := s.project.Publish(s.t.Context(), s.triage(e))
	require.NoError(s.t, err)
	return done
}

func (s *site) labelQuarantines() int {
	s.t.Helper()
	done, err := s.project.LabelQuarantines(s.t.Context())
	require.NoError(s.t, err)
	return done.Labels
}

func TestANewVerdictReplacesOnlyItsOwnLabel(t *testing.T) {
	s := newSite(t)
	e := s.Execute(failed("Pay", notReady+" password=hunter2hunter2"))
	log := e.Logs[0].ID
	s.Label(log, "smoke")
	s.publish(e)
	assert.Equal(t, []string{"smoke", "flakewarden-real-defect"}, s.Labels(log))
	assert.Contains(t, s.Attachments(log)[0], "Blocking: unexplained")
	assert.NotContains(t, s.Attachments(log)[0], "hunter2")

	s.Retry(e, passed("Pay"))
	s.Fail(uipathtest.Fault{Call: "/removelabels", Status: 200})
	_, err := s.project.Publish(t.Context(), s.triage(e))
	require.ErrorContains(t, err, "remove it by hand", "the call was accepted and did nothing")
	s.publish(e)
	assert.Equal(t, []string{"smoke", "flakewarden-flaky"}, s.Labels(log))
	assert.Len(t, s.Attachments(log), 2)
}

func TestOneDefectForEachBreakage(t *testing.T) {
	s := newSite(t)
	broken := func() *uipathtest.Execution {
		return s.Execute(failed("Pay", wrongTotal), failed("Refund", wrongTotal))
	}
	assert.Equal(t, testmanager.Published{Labels: 2, Attachments: 2, Defects: 1}, s.publish(broken()))
	assert.Zero(t, s.publish(broken()).Defects, "the next night")
	assert.Zero(t, s.publish(s.Execute(failed("Basket", wrongTotal), failed("Pay", wrongTotal), failed("Refund", wrongTotal))).Defects, "it spreads")
	s.triage(s.Execute(passed("Pay"), passed("Refund")))
	assert.Equal(t, 1, s.publish(broken()).Defects, "broken again after a fix")
	assert.Equal(t, 1, s.publish(s.Execute(failed("Pay", notReady))).Defects, "broken in another way")
}

func TestARenamedTestKeepsItsDefect(t *testing.T) {
	s := newSite(t)
	s.triage(s.Execute(passed("Pay")))
	broken := s.Execute(failed("Pay", wrongTotal))
	a := s.triage(broken)
	require.Equal(t, 1, s.publish(broken).Defects)

	from := a.Verdicts[0].Test()
	to := evidence.Test{Suite: from.Suite, Name: "Checkout"}
	require.NoError(t, s.engine.Rename(t.Context(), a.Project, from, to))
	a = s.triage(s.Execute(failed("Pay", wrongTotal)))
	a.Verdicts[0].Name = to.Name // The fake cannot rename a test case.
	done, err := s.project.Publish(t.Context(), a)
	require.NoError(t, err)
	assert.Zero(t, done.Defects)
}

func TestNoDefectWhereNoneIsWanted(t *testing.T) {
	s := newSite(t)
	s.publish(s.Execute(uipathtest.Log{Name: "Has one", Result: "Failed", Info: wrongTotal, DefectID: "d"}))
	s.publish(s.Execute(uipathtest.Log{Name: "Overridden", Result: "Passed", OriginalResult: "Failed", Info: wrongTotal}))
	s.DeniedScope = "TM.Defects"
	s.configure(func(c *testmanager.Config) { c.NoDefects = true })
	assert.Equal(t, 1, s.publish(s.Execute(failed("Pay", wrongTotal))).Labels)
	assert.Empty(t, s.Defects())
}

func TestOneKindOfWriteDoesNotStopTheOthers(t *testing.T) {
	s := newSite(t)
	e := s.Execute(uipathtest.Log{Name: "Pay", Variation: "eur", Result: "Failed", Info: wrongTotal})
	s.Fail(uipathtest.Fault{Call: "/upload", Status: 403})
	done, err := s.project.Publish(t.Context(), s.triage(e))
	require.ErrorContains(t, err, "/upload: 403")
	assert.Equal(t, testmanager.Published{Labels: 1, Defects: 1}, done)
	assert.Equal(t, testmanager.Published{Attachments: 1}, s.publish(e))

	_, err = s.project.Publish(t.Context(), &flakewarden.Assessment{Run: "from-elsewhere"})
	require.ErrorIs(t, err, evidence.ErrNotFound)
}

func TestTheQuarantineLabelFollowsTheApproval(t *testing.T) {
	s := newSite(t)
	e := s.Execute(failed("Pay", notReady))
	s.sync()
	s.Retry(e, passed("Pay"))
	queue := s.engine.Queue()
	p, err := queue.Get(t.Context(), s.triage(e).Verdicts[0].Proposals[0])
	require.NoError(t, err)
	assert.Zero(t, s.labelQuarantines())

	_, err = queue.Decide(t.Context(), p, route.Decision{State: route.Approved, By: "reviewer", Digest: p.Digest})
	require.NoError(t, err)
	assert.Equal(t, 1, s.labelQuarantines())
	assert.Equal(t, []string{"flakewarden-quarantined"}, s.Labels(uipathtest.CaseID("Pay")))

	s.Now = s.Now.AddDate(0, 0, route.DefaultQuietDays+1)
	assert.Equal(t, 1, s.labelQuarantines())
	assert.Empty(t, s.Labels(uipathtest.CaseID("Pay")))
	assert.Zero(t, s.labelQuarantines())
}
