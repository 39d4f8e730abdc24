package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
)

// Story is what one test has done.
type Story struct {
	Project string `json:"project,omitempty"`
	evidence.Test
	FormerNames []evidence.Test `json:"former_names,omitempty"`
	owners.Suggestion

	// Failures counts the runs with a failed attempt, and Flakes those that history puts down to a flake.
	Runs     int `json:"runs"`
	Failures int `json:"failures"`
	Flakes   int `json:"flakes"`
	// Causes counts the verdicts that name each cause.
	Causes map[evidence.Cause]int `json:"causes"`
	// Diagnosis is the latest that experiments gave, and Origin the commit that a bisection found.
	Diagnosis *evidence.Diagnosis `json:"diagnosis,omitempty"`
	Origin    *evidence.Origin    `json:"origin,omitempty"`
	// ChangePoint is where it began to fail more often on the main branch, if it did.
	ChangePoint *ChangePoint `json:"change_point,omitempty"`
	// Signatures are its ways of failing, commonest first.
	Signatures []Signature `json:"signatures"`
	// Timeline has each run in which it really ran, oldest first.
	Timeline []Event `json:"timeline"`
}

// ChangePoint is a rise in a test's failure rate between two runs.
type ChangePoint struct {
	Run          string    `json:"run"`
	Time         time.Time `json:"time"`
	CommitBefore string    `json:"commit_before,omitempty"`
	Commit       string    `json:"commit,omitempty"`
	RateBefore   float64   `json:"rate_before"`
	RateAfter    float64   `json:"rate_after"`
}

// Signature is one way in which a test has failed. Failures that say too little share the empty one.
type Signature struct {
	Signature string    `json:"signature"`
	Message   string    `json:"message"`
	Runs      int       `json:"runs"`
	FirstSeen time.Time `json:"first_seen"`
	LastSeen  time.Time `json:"last_seen"`
	// Stack is that of the latest.
	Stack string `json:"-"`
}

// The outcomes of an [Event].
const (
	Passed    = "pass"
	Failed    = "fail"
	Recovered = "recovered" // it failed and passed
)

// Event is what a test did in one run.
type Event struct {
	Run       string    `json:"run"`
	Time      time.Time `json:"time"`
	Commit    string    `json:"commit,omitempty"`
	Branch    string    `json:"branch,omitempty"`
	Author    string    `json:"author,omitempty"`
	Untrusted bool      `json:"untrusted,omitempty"`
	Outcome   string    `json:"outcome"`
	Seconds   float64   `json:"seconds,omitempty"`
	Signature string    `json:"signature,omitempty"`
	// Flaked is whether the failure counts toward impact.
	Flaked bool `json:"flaked,omitempty"`
	// Verdict is nil for a pass, and for a run that was never triaged.
	Verdict *evidence.Verdict `json:"verdict,omitempty"`
}

// Outcome returns [Passed], [Failed] or [Recovered].
func Outcome(o evidence.Observation) string {
	switch {
	case !o.Failed():
		return Passed
	case o.Passed():
		return Recovered
	}
	return Failed
}

// Explain returns the test's story. If nothing is known of it, the error wraps [evidence.ErrNotFound].
func Explain(
	ctx context.Context, store flakewarden.Store, projectName string, test evidence.Test, opts Options,
) (*Story, error) {
	projects, _, err := survey(ctx, store, []string{projectName})
	if err != nil {
		return nil, err
	}
	p := cmp.Or(projects[projectName], &project{name: projectName, store: store})
	tracks, judged, err := p.tracks(ctx, []evidence.Test{test})
	if err != nil {
		return nil, err
	}
	notebook, err := history.LoadNotebook(ctx, store, projectName)
	if err != nil {
		return nil, err
	}
	h, found := tracks[0].History, notebook.Of(test)
	if len(h) == 0 && found.Time.IsZero() {
		return nil, fmt.Errorf("a run of the test %q: %w", test, evidence.ErrNotFound)
	}
	s := &Story{
		Project: projectName, Test: test, Runs: len(h), Causes: map[evidence.Cause]int{},
		ChangePoint: changePoint(h, opts.MainBranch), Signatures: signatures(p.failures[test]),
		Diagnosis: found.Diagnosis, Origin: found.Origin, Timeline: []Event{},
	}
	for _, r := range p.renamed.Former(test) {
		s.FormerNames = append(s.FormerNames, r.From)
	}
	s.tell(h, tracks[0].Flaked(opts.MainBranch), judged[test])
	if opts.Owners != nil {
		var usual string
		if len(s.Signatures) > 0 {
			usual = s.Signatures[0].Signature
		}
		s.Suggestion, err = opts.Owners.SuggestFrom(ctx, found.Origin, p.lastFailure(test, usual), h)
	}
	return s, err
}

func (s *Story) tell(h, flaked evidence.History, judged map[string]*evidence.Verdict) {
	s.Flakes = len(flaked)
	for _, o := range h {
		first, failed := o.Failure()
		e := Event{
			Run: o.Run.ID, Time: o.Run.Time, Commit: o.Run.Commit, Branch: o.Run.Branch,
			Author: o.Run.Author, Untrusted: o.Run.Untrusted,
			Outcome: Outcome(o), Seconds: o.Attempts[0].Seconds,
			Signature: first.Signature.Exact, Verdict: judged[o.Run.ID],
		}
		if len(flaked) > 0 && flaked[0].Run == o.Run {
			e.Flaked, flaked = true, flaked[1:]
		}
		if failed {
			s.Failures++
		}
		if e.Verdict != nil && e.Verdict.Cause != "" {
			s.Causes[e.Verdict.Cause]++
		}
		s.Timeline = append(s.Timeline, e)
	}
}

func changePoint(h evidence.History, mainBranch string) *ChangePoint {
	point, found := history.FindChangePoint(history.OfMain(h, mainBranch))
	if !found {
		return nil
	}
	return &ChangePoint{
		Run: point.After.ID, Time: point.After.Time, CommitBefore: point.Before.Commit, Commit: point.After.Commit,
		RateBefore: point.RateBefore, RateAfter: point.RateAfter,
	}
}

func signatures(failures []failure) []Signature {
	all, index, lastRun := []Signature{}, map[string]int{}, map[string]string{}
	for _, f := range failures {
		exact := f.Signature.Exact
		if _, seen := index[exact]; !seen {
			index[exact], all = len(all), append(all, Signature{Signature: exact, FirstSeen: f.time})
		}
		s := &all[index[exact]]
		s.Message, s.Stack, s.LastSeen = said(f.Result), f.Stack, f.time
		if lastRun[exact] != f.run {
			s.Runs, lastRun[exact] = s.Runs+1, f.run
		}
	}
	slices.SortStableFunc(all, func(a, b Signature) int {
		return cmp.Or(cmp.Compare(b.Runs, a.Runs), b.LastSeen.Compare(a.LastSeen))
	})
	return all
}
