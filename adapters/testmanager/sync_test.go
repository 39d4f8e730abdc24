package testmanager_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/testmanager"
	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
)

const (
	notReady   = "Could not find the user-interface element <webctrl id='pay'/> within the timeout"
	wrongTotal = "Verification failed: the order total was 41.00, expected 42.00"
)

var passed, failed = uipathtest.Passed, uipathtest.Failed

type site struct {
	*uipathtest.Tenant
	t       *testing.T
	engine  *flakewarden.Engine
	project *testmanager.Project
}

func newSite(t *testing.T) *site {
	s := &site{Tenant: uipathtest.New(t), t: t}
	var err error
	s.engine, err = flakewarden.New(flakewarden.WithClock(s.Clock))
	require.NoError(t, err)
	s.configure(func(*testmanager.Config) {})
	return s
}

func (s *site) configure(change func(*testmanager.Config)) {
	config := testmanager.Config{Tenant: uipath.Tenant(s.Config()), Prefix: "shop", Project: "web", Now: s.Clock}
	change(&config)
	var err error
	s.project, err = testmanager.New(s.engine, config)
	require.NoError(s.t, err)
}

func (s *site) sync() testmanager.Synced {
	s.t.Helper()
	synced, err := s.project.Sync(s.t.Context())
	require.NoError(s.t, err)
	return synced
}

func (s *site) triage(e *uipathtest.Execution) *flakewarden.Assessment {
	s.t.Helper()
	a, err := s.project.Triage(s.t.Context(), e.ID, evidence.Run{})
	require.NoError(s.t, err)
	return a
}

func (s *site) runs() (runs []evidence.Run) {
	for run, err := range s.engine.Store().Runs(s.t.Context(), evidence.RunQuery{}) {
		require.NoError(s.t, err)
		runs = append(runs, run)
	}
	return runs
}

func TestSyncIsIncremental(t *testing.T) {
	for _, oldestFirst := range []bool{false, true} {
		s := newSite(t)
		s.OldestFirst = oldestFirst
		for range 12 {
			s.Now = s.Now.AddDate(0, 0, 5)
			s.Execute(passed("A"), passed("B"), passed("C"), passed("D"))
		}
		running := s.Execute(passed("A"))
		finished := running.Finished
		running.Status, running.Finished = "Running", time.Time{}
		assert.Equal(t, testmanager.Synced{Executions: 12, Attempts: 48, Unfinished: 1}, s.sync())

		listings, logs := s.Calls("/testexecutions"), s.Calls("/testcaselogs")
		assert.Equal(t, testmanager.Synced{Unfinished: 1}, s.sync())
		assert.Equal(t, logs, s.Calls("/testcaselogs"))
		if !oldestFirst {
			assert.Equal(t, 2, s.Calls("/testexecutions")-listings, "it stops at the look-back")
		}

		running.Status, running.Finished = "Archived", finished
		assert.Equal(t, testmanager.Synced{Executions: 1, Attempts: 1}, s.sync())
		assert.Len(t, s.runs(), 13)
		assert.Zero(t, s.Writes())
	}
}

func TestAnExecutionThatWasClosedEarly(t *testing.T) {
	s := newSite(t)
	closed := s.Execute(passed("A"), uipathtest.Log{Name: "B", Result: "None"})
	retried := s.Execute(passed("A"))
	closed.Status, retried.Status, retried.Updated = "Running", "Running", s.Now
	assert.Equal(t, testmanager.Synced{Executions: 1, Attempts: 2, Unfinished: 1}, s.sync())
	assert.Equal(t, "Test Manager has no result for 1 test", s.runs()[0].Incomplete)

	s.Now = s.Now.AddDate(0, 0, 2)
	assert.Equal(t, testmanager.Synced{Executions: 1, Attempts: 1}, s.sync(), "it was only edited after its closing")
}

func TestSinceCanBeWidenedLater(t *testing.T) {
	s := newSite(t)
	s.Execute(passed("A"))
	s.Now = s.Now.AddDate(0, 2, 0)
	s.configure(func(c *testmanager.Config) { c.Since, c.Prefix = s.Now, uipathtest.ProjectID })
	s.Execute(passed("A"))
	assert.Equal(t, 1, s.sync().Executions)
	s.configure(func(*testmanager.Config) {})
	assert.Equal(t, 1, s.sync().Executions)
}

func TestSyncGoesOnAfterAnError(t *testing.T) {
	s := newSite(t)
	s.Execute(passed("A"))
	broken := s.Execute(passed("A"))
	s.Now = s.Now.AddDate(0, 2, 0)
	s.Execute(passed("A"))
	s.Fail(uipathtest.Fault{Call: broken.ID, Status: 500})
	_, err := s.project.Sync(t.Context())
	require.ErrorContains(t, err, broken.ID+"/paged: 500")
	assert.Equal(t, 2, s.sync().Executions)
}

func TestEachRetryIsKept(t *testing.T) {
	s := newSite(t)
	e := s.Execute(failed("Pay", notReady), passed("Search"))
	s.sync()
	s.Retry(e, failed("Pay", notReady))
	s.sync()
	s.Retry(e, passed("Pay"))
	assert.Equal(t, testmanager.Synced{Executions: 1, Attempts: 1}, s.sync())

	for range 2 {
		a, err := s.project.Triage(t.Context(), e.ID, evidence.Run{Commit: "9f8e7d6"})
		require.NoError(t, err)
		assert.Equal(t, evidence.Counts{Attempts: 4, Passed: 2, Failed: 2}, a.Counts)
		assert.Equal(t, []any{flakewarden.Green, evidence.Flaky, "9f8e7d6", "web"}, []any{a.Status, a.Verdicts[0].Label, a.Commit, a.Project})
	}
}

func TestAPassThatIsNoPlainRetryHidesNothing(t *testing.T) {
	for name, then := range map[string]func(*site, *uipathtest.Execution){
		"after time for a fix": func(s *site, e *uipathtest.Execution) {
			s.Now = s.Now.Add(2 * time.Hour)
			s.Retry(e, passed("Pay"))
		},
		"soon after a late second failure": func(s *site, e *uipathtest.Execution) {
			s.Now = s.Now.Add(2 * time.Hour)
			s.Retry(e, failed("Pay", notReady))
			s.sync()
			s.Retry(e, passed("Pay"))
		},
		"of a new version": func(s *site, e *uipathtest.Execution) {
			s.Retry(e, uipathtest.Log{Name: "Pay", Result: "Passed", Version: "2"})
		},
		"by an override": func(s *site, e *uipathtest.Execution) {
			s.Retry(e, uipathtest.Log{Name: "Pay", Result: "Passed", OriginalResult: "Failed", Info: wrongTotal})
		},
		"by finishing the log again": func(_ *site, e *uipathtest.Execution) { e.Logs[0].Result = "Passed" },
		"in a duplicate log": func(_ *site, e *uipathtest.Execution) {
			e.Logs = slices.Insert(e.Logs, 0, &uipathtest.Log{ID: "twin", Name: "Pay", Result: "Passed", Ended: e.Finished})
		},
		"of one of two failed logs": func(s *site, e *uipathtest.Execution) {
			e.Logs = append(e.Logs, &uipathtest.Log{ID: "twin", Name: "Pay", Result: "Failed", Info: wrongTotal, Ended: e.Finished})
			s.Retry(e, passed("Pay"))
		},
		"of another variation": func(_ *site, e *uipathtest.Execution) {
			e.Logs = append(e.Logs, &uipathtest.Log{ID: "other", Name: "Pay", Variation: "2", Result: "Passed", RunID: 1, Ended: e.Finished})
		},
		"before another failure": func(s *site, e *uipathtest.Execution) {
			s.Retry(e, passed("Pay"))
			s.sync()
			s.Retry(e, failed("Pay", wrongTotal))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			e := s.Execute(failed("Pay", wrongTotal))
			s.sync()
			then(s, e)
			a := s.triage(e)
			assert.NotEqual(t, flakewarden.Green, a.Status)
			assert.True(t, a.Verdicts[0].Blocking)
			if name != "before another failure" {
				assert.Equal(t, evidence.RealDefect, a.Verdicts[0].Label)
			}
		})
	}
}

func TestAFailureAfterAPassIsNotFlaky(t *testing.T) {
	s := newSite(t)
	e := s.Execute(passed("Pay"))
	s.sync()
	s.Retry(e, failed("Pay", wrongTotal))
	assert.Equal(t, evidence.RealDefect, s.triage(e).Verdicts[0].Label)
}

func TestLostResultsAreNeverGreen(t *testing.T) {
	s := newSite(t)
	for _, result := range []string{"None", "Restricted", "SomethingNew"} {
		a := s.triage(s.Execute(passed("A"), uipathtest.Log{Name: "B", Result: result}))
		assert.Equal(t, []any{flakewarden.Red, "Test Manager has no result for 1 test"}, []any{a.Status, a.Incomplete})
	}
	cancelled := s.Execute(passed("A"))
	cancelled.Status = "Cancelled"
	assert.Equal(t, flakewarden.Red, s.triage(cancelled).Status)
	assert.Equal(t, flakewarden.Red, s.triage(s.Execute()).Status)
	assert.Equal(t, flakewarden.Green, s.triage(s.Execute(uipathtest.Log{Name: "A", Result: "None"}, passed("A"))).Status, "a blank duplicate")
}

func TestAnExecutionIsNotJudgedEarly(t *testing.T) {
	s := newSite(t)
	e := s.Execute(passed("A"), failed("B", wrongTotal))
	logs := e.Logs
	s.Now, e.Logs = e.Finished, nil
	for _, e.Status = range []string{"Running", "Finished"} {
		_, err := s.project.Triage(t.Context(), e.ID, evidence.Run{})
		require.ErrorIs(t, err, testmanager.ErrUnfinished)
	}
	e.Logs = logs[:1]
	s.sync()
	e.Logs = logs
	assert.Equal(t, 1, s.sync().Attempts, "a log that was listed late")
}

func TestOptionalEvidence(t *testing.T) {
	s := newSite(t)
	log := uipathtest.Log{Name: "Pay", Result: "Failed", FailedAssertion: wrongTotal, RobotError: "Click 'Pay' threw"}
	s.Execute(log)
	s.sync()
	r := s.runs()[0].Results[0]
	assert.Equal(t, []any{wrongTotal, "Click 'Pay' threw", 2.0}, []any{r.Message, r.Stack, r.Seconds})

	s.Fail(uipathtest.Fault{Call: "/assertions", Status: 403}, uipathtest.Fault{Call: "/robotlogs", Status: 200, Body: `{"rows":1}`})
	log.Info = notReady
	s.Execute(log)
	s.Execute(log)
	assert.Equal(t, 2, s.sync().Attempts)
	assert.Equal(t, notReady, s.runs()[2].Results[0].Message)
	assert.Equal(t, 2, s.Calls("/assertions"), "a route that fails is not tried for every test")
}

func TestAnUnexpectedShapeNamesItsRoute(t *testing.T) {
	const end = `],"paging":{"nextPage":false}}`
	for _, tc := range [][2]string{
		{"/prefix/SHOP", `{"project":{}}`},
		{"/testexecutions", `{"executions":[]}`},
		{"/testexecutions", `{"data":[{"key":"a"}` + end},
		{"/testexecutions", `{"data":[{"id":"a","status":"Finished","created":"yesterday"}` + end},
		{"/paged", `{"data":[{"id":"a"}` + end},
		{"/paged", `{"data":[{"id":"a","testCaseId":"b","outcome":"Failed"}` + end},
	} {
		s := newSite(t)
		s.Execute(failed("A", wrongTotal))
		s.Fail(uipathtest.Fault{Call: tc[0], Status: 200, Body: tc[1]})
		_, err := s.project.Sync(t.Context())
		require.ErrorContains(t, err, tc[0]+": unexpected reply")
		assert.Empty(t, s.runs())
	}
}
