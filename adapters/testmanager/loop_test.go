package testmanager_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/adapters/testmanager"
	"github.com/flakewarden/flakewarden/adapters/uipath"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/uipathtest"
	"github.com/flakewarden/flakewarden/route"
)

// agent blames the environment where the runner does, and the change otherwise.
func agent(input string) (string, error) {
	if strings.Contains(input, `\"id\":\"testimony\"`) {
		return `{"label":"environment","reasons":["The robot's disk is full."],"citations":["testimony"]}`, nil
	}
	return `{"label":"real_defect","reasons":["It never failed before."],"citations":["history"]}`, nil
}

// restart makes everything anew but the store, as the next command would.
func (s *site) restart(store flakewarden.Store) {
	tenant := uipath.Tenant(s.Config())
	reviewer, err := uipath.NewReviewer(store, uipath.ReviewerConfig{
		Tenant: tenant, Approvers: []string{"reviewer@example.com"}, Assignee: "reviewer@example.com", Now: s.Clock,
	})
	require.NoError(s.t, err)
	classifier, err := uipath.NewClassifier(uipath.ClassifierConfig{Tenant: tenant, Agent: uipathtest.AgentName})
	require.NoError(s.t, err)
	s.engine, err = flakewarden.New(flakewarden.WithStore(store), flakewarden.WithClock(s.Clock),
		flakewarden.WithReviewer(reviewer), flakewarden.WithReviewerWait(time.Hour), flakewarden.WithClassifier(classifier))
	require.NoError(s.t, err)
	s.configure(func(*testmanager.Config) {})
}

func (s *site) collect() []route.Proposal {
	decided, err := s.engine.CollectReviews(s.t.Context(), nil)
	require.NoError(s.t, err)
	return decided
}

func TestTheWholeLoop(t *testing.T) {
	store, err := sqlite.Open(t.Context(), t.TempDir()+"/history.db")
	require.NoError(t, err)
	defer store.Close()
	s := newSite(t)
	s.IntegerStatuses, s.Agent = true, agent
	s.restart(store)

	// Sync four pages of executions with two pages of logs each, though the token ends and the tenant is busy.
	for range 11 {
		s.Execute(passed("Search"), passed("Pay"), passed("Total"), passed("Export"))
	}
	s.Fail(uipathtest.Fault{Call: "/testexecutions", Status: 429, Times: 2}, uipathtest.Fault{Call: "/paged", Status: 503})
	assert.Equal(t, testmanager.Synced{Executions: 11, Attempts: 44}, s.sync())
	e := s.Execute(passed("Search"), failed("Pay", notReady), failed("Total", wrongTotal), uipathtest.Log{
		Name: "Export", Result: "Failed", Info: "Write CSV: There is not enough space on the disk.", RobotError: "Export.xaml faulted",
	})
	s.ExpireTokens()
	assert.Equal(t, testmanager.Synced{Executions: 1, Attempts: 4}, s.sync())
	assert.Equal(t, 2, s.Calls("/token"))
	s.Retry(e, passed("Pay"))

	// Triage and publish, though each create is turned away once and then loses its reply.
	for _, call := range []string{"StartJobs", "CreateFormTask", "/upload", "/defects", "/addlabels"} {
		s.Fail(uipathtest.Fault{Call: call, Status: 429}, uipathtest.Fault{Call: call, Status: 503, Committed: true})
	}
	first := s.triage(e)
	done, err := s.project.Publish(t.Context(), first)
	require.NoError(t, err)
	assert.Equal(t, testmanager.Published{Labels: 3, Attachments: 3, Defects: 1}, done)
	got := map[string][]any{}
	for _, v := range first.Verdicts {
		log := e.Log(v.Name).ID
		got[v.Name] = []any{v.Label, v.DecidedBy, v.Blocking, strings.Join(s.Labels(log), " "), len(s.Attachments(log))}
	}
	assert.Equal(t, map[string][]any{
		"Total":  {evidence.RealDefect, evidence.ByClassifier, true, "flakewarden-real-defect", 1},
		"Export": {evidence.Environment, evidence.ByClassifier, true, "flakewarden-environment", 1},
		"Pay":    {evidence.Flaky, evidence.ByScorer, false, "flakewarden-flaky", 1},
	}, got)
	assert.Equal(t, []string{"Total"}, s.Defects())
	assert.Len(t, s.Jobs(), 2)

	// The quarantine waits for its task.
	require.Len(t, s.Tasks(), 1)
	task := s.Tasks()[0]
	assert.Equal(t, []any{notReady, "reviewer@example.com"}, []any{task.Data["message"], task.Assignee})
	assert.Empty(t, s.collect())
	assert.Zero(t, s.labelQuarantines())
	s.Complete(task, "approve", "reviewer@example.com")
	s.ExpireTokens()
	decided := s.collect()
	require.Len(t, decided, 1)
	assert.Equal(t, []any{route.Approved, "reviewer@example.com"}, []any{decided[0].State, decided[0].Decision.By})
	assert.Equal(t, 1, s.labelQuarantines())
	assert.Equal(t, []string{"flakewarden-quarantined"}, s.Labels(uipathtest.CaseID("Pay")))

	// A second pass changes nothing. It asks the agent again, since verdicts are made afresh.
	s.restart(store)
	writes, runs := s.Writes()-s.Calls("StartJobs"), s.runs()
	assert.Zero(t, s.sync())
	assert.Zero(t, s.publish(e))
	assert.Empty(t, s.collect())
	assert.Zero(t, s.labelQuarantines())
	assert.Equal(t, writes, s.Writes()-s.Calls("StartJobs"))
	assert.Equal(t, runs, s.runs())

	// The approval excuses that failure, and no other.
	assert.Equal(t, flakewarden.Green, s.triage(s.Execute(failed("Pay", notReady))).Status)
	assert.Equal(t, flakewarden.Red, s.triage(s.Execute(failed("Pay", wrongTotal))).Status)
	assert.Len(t, s.Tasks(), 1)
}
