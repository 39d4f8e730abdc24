package upkeep_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/adapters/upkeep"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

const (
	flake  = "LockTimeout: the cart's lock was not released"
	defect = "NullPointerException: the cart has no owner"
)

func hour(n int) time.Time { return time.Date(2026, 3, 1, n, 0, 0, 0, time.UTC) }

// site is an engine on one store, whose clock stands at the hour of its latest run.
type site struct {
	*flakewarden.Engine
	t       *testing.T
	path    string
	project string
	now     time.Time
}

func newSite(t *testing.T, store flakewarden.Store, options ...flakewarden.Option) *site {
	s := &site{t: t, now: hour(50)}
	var err error
	s.Engine, err = flakewarden.New(append(options, flakewarden.WithStore(store), flakewarden.WithClock(func() time.Time { return s.now }))...)
	require.NoError(t, err)
	return s
}

func inFile(t *testing.T, content []byte) *site {
	path := filepath.Join(t.TempDir(), "history.db")
	require.NoError(t, os.WriteFile(path, content, 0o644))
	store, err := sqlite.Open(t.Context(), path)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	s := newSite(t, store)
	s.path = path
	return s
}

func inPostgres(t *testing.T, address string, options ...flakewarden.Option) *site {
	store, err := postgres.Open(t.Context(), address)
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, store.Close()) })
	return newSite(t, store, options...)
}

// shards returns copies of the site's file, as jobs get them from a cache.
func (s *site) shards(n int) (copies []*site) {
	require.NoError(s.t, s.Store().(*sqlite.Store).Close())
	content, err := os.ReadFile(s.path)
	require.NoError(s.t, err)
	for range n {
		copies = append(copies, inFile(s.t, content))
	}
	return copies
}

// run has an attempt at the test for each message: a pass for "".
func (s *site) run(n int, branch, test string, messages ...string) evidence.Run {
	run := evidence.Run{
		ID: fmt.Sprint(n), Project: s.project, Time: hour(n), Commit: fmt.Sprint("commit-", n), Branch: branch,
		ChangedFiles: []string{"README.md"}, Reports: []string{test + ".xml"},
	}
	for _, message := range messages {
		r := evidence.Result{Test: evidence.Test{Suite: "cart", Name: test}, Outcome: evidence.Pass, Seconds: 0.25, Report: run.Reports[0]}
		if message != "" {
			r.Outcome, r.Message = evidence.Fail, message
		}
		run.Results = append(run.Results, r)
	}
	return run
}

func (s *site) triage(run evidence.Run) *flakewarden.Assessment {
	s.now = run.Time
	a, err := s.Triage(s.t.Context(), run)
	require.NoError(s.t, err)
	return a
}

// flakes fills twenty hours with runs, and returns the quarantine that is then proposed.
func (s *site) flakes(from int) route.Proposal {
	var last *flakewarden.Assessment
	for n := range 20 {
		if n%10 == 9 {
			last = s.triage(s.run(from+n, "main", "TestTotal", flake, ""))
		} else {
			s.triage(s.run(from+n, "main", "TestTotal", ""))
		}
	}
	require.Len(s.t, last.Verdicts[0].Proposals, 1)
	return s.proposal(last.Verdicts[0].Proposals[0])
}

func (s *site) proposal(id string) route.Proposal {
	p, err := s.Queue().Get(s.t.Context(), id)
	require.NoError(s.t, err)
	return p
}

func (s *site) decide(p route.Proposal, state route.State) route.Proposal {
	p, err := s.Queue().Decide(s.t.Context(), p, route.Decision{State: state, By: "reviewer", Digest: p.Digest})
	require.NoError(s.t, err)
	return p
}

func (s *site) confirm(run int, test string, label evidence.Label) {
	f := flakewarden.Feedback{Project: s.project, Run: fmt.Sprint(run), Test: evidence.Test{Suite: "cart", Name: test}, Label: label, By: "reviewer"}
	require.NoError(s.t, s.Confirm(s.t.Context(), f))
}

func (s *site) merge(from ...*site) upkeep.Merged {
	var stores []flakewarden.Store
	for _, source := range from {
		stores = append(stores, source.Store())
	}
	merged, err := upkeep.Merge(s.t.Context(), s.Engine, stores, upkeep.MergeOptions{Project: s.project})
	require.NoError(s.t, err)
	return merged
}

// runs leaves out what has no order: that of tests, and of reports.
func (s *site) runs() (all []evidence.Run) {
	for run, err := range s.Store().Runs(s.t.Context(), evidence.RunQuery{}) {
		require.NoError(s.t, err)
		slices.SortStableFunc(run.Results, func(a, b evidence.Result) int { return a.Compare(b.Test) })
		slices.Sort(run.Reports)
		all = append(all, run)
	}
	return all
}

func (s *site) records(kind ...string) map[string]string {
	all, err := s.Store().List(s.t.Context(), record.Key(kind...))
	require.NoError(s.t, err)
	values := map[string]string{}
	for _, r := range all {
		values[r.Key] = string(r.Value)
	}
	// Each store has a log of its own.
	maps.DeleteFunc(values, func(key, _ string) bool { return strings.HasPrefix(key, record.Key(record.Changes)) })
	return values
}

// busy returns a site with every kind of record: a defect that a person confirmed, then a quarantined flake.
func busy(t *testing.T) *site {
	s := inFile(t, nil)
	s.triage(s.run(0, "main", "TestOwner", defect))
	s.confirm(0, "TestOwner", evidence.RealDefect)
	s.triage(s.run(1, "main", "TestOwner", flake, ""))
	s.decide(s.flakes(10), route.Approved)
	require.NoError(t, s.Store().Put(t.Context(), evidence.Record{Key: "someone else's", Value: []byte{0xff}}))
	for _, kind := range []string{"assessment", "confirmed", "proved", "proposal", "audit", "quarantine"} {
		require.NotEmpty(t, s.records(kind), kind)
	}
	return s
}
