package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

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
	// FirstFlaked is the time of the first of those.
	FirstFlaked time.Time `json:"first_flaked,omitzero"`
	// Rates divides its runs into at most 40 stretches, oldest first: single runs if that fits.
	Rates []Rate `json:"rates"`
	// FailedIn has the IDs of the runs in which it failed, newest first.
	FailedIn []string `json:"-"`
	// Partial is set by [Profile] on a test that has many runs, and has failed only along with many others,
	// if at all. Its counts are then of its latest 200 runs, and FailedIn has its latest 25 failures of any age.
	Partial bool `json:"partial,omitempty"`
	// Causes counts the verdicts that name each cause.
	Causes map[evidence.Cause]int `json:"causes"`
	// Diagnosis is the latest that experiments gave, and Origin the commit that a bisection found.
	Diagnosis *evidence.Diagnosis `json:"diagnosis,omitempty"`
	Origin    *evidence.Origin    `json:"origin,omitempty"`
	// ChangePoint is where it began to fail more often on the main branch, if it did.
	ChangePoint *ChangePoint `json:"change_point,omitempty"`
	// Signatures are its ways of failing, commonest first.
	Signatures []Signature `json:"signatures"`
	// Timeline has each run in which it really ran, oldest first. [Profile] leaves it empty.
	Timeline []Event `json:"timeline"`

	record *testRecord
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
	// Stack is that of the latest. Only the ten commonest have it.
	Stack string `json:"-"`
}

// Rate counts what a test did in a stretch of its runs.
type Rate struct {
	Runs int `json:"runs"`
	// Failed counts those in which it never passed, and Recovered those in which it failed and passed.
	Failed    int `json:"failed"`
	Recovered int `json:"recovered"`
	// First and Last are the times of its first and last failure there, if it had one.
	First time.Time `json:"first,omitzero"`
	Last  time.Time `json:"last,omitzero"`
}

func (r *reader) story(ctx context.Context, t *testRecord, finder *owners.Finder) (*Story, error) {
	notebook, err := history.LoadNotebook(ctx, r.store, r.project)
	if err != nil {
		return nil, err
	}
	found := notebook.Of(t.Test)
	if t.Runs == 0 && !t.listed && found.Time.IsZero() {
		return nil, fmt.Errorf("a run of the test %q: %w", t.Test, evidence.ErrNotFound)
	}
	s := &Story{
		Project: r.project, Test: t.Test, Diagnosis: found.Diagnosis, Origin: found.Origin,
		Causes: map[evidence.Cause]int{}, Signatures: []Signature{}, Timeline: []Event{}, record: t,
	}
	for _, rename := range r.renamed.Former(t.Test) {
		s.FormerNames = append(s.FormerNames, rename.From)
	}
	s.count(t)
	if err := t.Onset.ReadLead(ctx, r.store, r.project, t.Test, r.mainBranch); err != nil {
		return nil, err
	}
	s.ChangePoint = changePoint(t.Onset.Point)
	usual, err := r.addSignatures(ctx, s, t.Ways)
	if err == nil && finder != nil {
		s.Suggestion, err = finder.SuggestFrom(ctx, found.Origin, usual, t.Onset)
	}
	return s, err
}

func (s *Story) count(t *testRecord) {
	s.Runs, s.Failures, s.Rates = t.Runs, len(t.Failures), rates(t)
	for _, f := range slices.Backward(t.Failures) {
		s.FailedIn = append(s.FailedIn, f.Run.ID)
		if f.Flaked {
			s.Flakes, s.FirstFlaked = s.Flakes+1, f.Run.Time
		}
		if f.Cause != "" {
			s.Causes[f.Cause]++
		}
	}
}

// rates divides the runs evenly, into stretches that are long enough for a share to mean something.
func rates(t *testRecord) []Rate {
	const mostStretches, shortestStretch = 40, 20
	n := t.Runs
	if n > mostStretches {
		n = min(t.Runs/shortestStretch, mostStretches)
	}
	rates := make([]Rate, n)
	for i := range rates {
		rates[i].Runs = ((i+1)*t.Runs+n-1)/n - (i*t.Runs+n-1)/n
	}
	for _, f := range t.Failures {
		rate := &rates[f.Place*n/t.Runs]
		if f.Passed {
			rate.Recovered++
		} else {
			rate.Failed++
		}
		rate.First, rate.Last = cmp.Or(rate.First, f.Run.Time), f.Run.Time
	}
	return rates
}

func changePoint(point history.ChangePoint) *ChangePoint {
	if point.Before == nil {
		return nil
	}
	return &ChangePoint{
		Run: point.After.ID, Time: point.After.Time, CommitBefore: point.Before.Commit, Commit: point.After.Commit,
		RateBefore: point.RateBefore, RateAfter: point.RateAfter,
	}
}

// stacksRead is how many of a story's signatures get their stack, which takes reading a run.
const stacksRead = 10

// addSignatures also returns the test's usual failure, as a trusted run had it.
func (r *reader) addSignatures(ctx context.Context, s *Story, ws ways) (usual evidence.Result, _ error) {
	usual.Test = s.Test
	ws = ws.bySignature()
	slices.SortStableFunc(ws, func(a, b way) int { return cmp.Or(cmp.Compare(b.Runs, a.Runs), b.Last.Compare(a.Last)) })
	for i, w := range ws {
		signature := Signature{w.Signature.Exact, said(w.Message), w.Runs, w.First, w.Last, ""}
		if i < stacksRead {
			attempt, err := r.attempt(ctx, s.Test, w.Run, w.Signature.Exact)
			if err != nil {
				return usual, err
			}
			signature.Stack = attempt.Stack
			if i == 0 && w.Trusted {
				usual = attempt
			}
		}
		s.Signatures = append(s.Signatures, signature)
	}
	return usual, nil
}
