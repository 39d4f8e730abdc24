package insight

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// Figures are what the whole history says of one failure of one test, whatever the values in its message.
type Figures struct {
	// Runs counts those in which the test really ran, Failures those in which it failed
	// so, and Flakes those of them that history puts down to chance.
	Runs     int `json:"runs"`
	Failures int `json:"failures"`
	Flakes   int `json:"flakes"`
	// Blocked counts the builds that those flakes cost: nothing excused the failure in them.
	Blocked int `json:"blocked"`
	// Impact is the [Impact.Score] of those flakes.
	Impact     float64   `json:"impact"`
	LastFailed time.Time `json:"last_failed,omitzero"`
}

// String gives the figures in words, as in "flaked in 3 of 40 runs, blocked 2 builds, last seen 2026-03-01".
func (f Figures) String() string {
	if f.Failures == 0 {
		return "no such failure is in the history"
	}
	runs := text.Count(f.Runs, "run")
	words := fmt.Sprintf("failed in %d of %s", f.Failures, runs)
	if f.Flakes > 0 {
		words = fmt.Sprintf("flaked in %d of %s", f.Flakes, runs)
		if others := f.Failures - f.Flakes; others > 0 {
			words += fmt.Sprintf(" and failed in %d more", others)
		}
		words += ", blocked " + text.Count(f.Blocked, "build")
	}
	return words + ", last seen " + f.LastFailed.UTC().Format(time.DateOnly)
}

// subject is a proposal with the history of its failure.
type subject struct {
	Proposal
	failure evidence.Result
	flaky   flakyTest
	// failedIn and blocked hold run IDs, the former oldest first.
	failedIn []string
	blocked  map[string]bool
}

// study reads history once for all of a project's proposals. It also returns the time that ages are measured from.
func study(
	ctx context.Context, store flakewarden.Store, name string, proposals []route.Proposal, opts Options,
) ([]*subject, time.Time, error) {
	projects, _, err := survey(ctx, store, []string{name})
	if err != nil {
		return nil, time.Time{}, err
	}
	p := cmp.Or(projects[name], &project{name: name, store: store})
	subjects, byTest := make([]*subject, len(proposals)), map[evidence.Test][]*subject{}
	var tests []evidence.Test
	for i, proposal := range proposals {
		test := p.renamed.Current(proposal.Test, cmp.Or(proposal.LastSeen.Time, proposal.Proposed))
		named := p.failureOf(proposal, test)
		subjects[i] = &subject{Proposal: Proposal{Proposal: proposal, Error: errorOf(proposal, named)}, failure: named}
		if byTest[test] == nil {
			tests = append(tests, test)
		}
		byTest[test] = append(byTest[test], subjects[i])
	}
	tracks, judged, err := p.tracks(ctx, tests)
	if err != nil {
		return nil, time.Time{}, err
	}
	now := p.present(opts.Now())
	for _, track := range tracks {
		flaked := track.Flaked(opts.MainBranch)
		for _, s := range byTest[track.Test] {
			s.count(track, flaked, judged[track.Test])
			s.Figures.Impact = measure([]flakyTest{s.flaky}, opts.MainBranch, now).Score
		}
	}
	return subjects, now, nil
}

// failureOf returns the attempt that a proposal is about, of the test under its present name.
// The proposal's signature may be from an older way of signing, so its run and message count too.
func (p *project) failureOf(proposal route.Proposal, test evidence.Test) evidence.Result {
	start := strings.TrimSuffix(proposal.Message, "…")
	best := evidence.Result{Message: proposal.Message, Signature: evidence.Signature{Exact: proposal.Signature}}
	bestFit := 0
	for _, f := range p.failures[test] {
		inRun, signed := f.run == proposal.LastSeen.Run, f.Signature.Exact == proposal.Signature
		fit := 0
		switch {
		case inRun && signed:
			return f.Result
		case inRun && strings.HasPrefix(text.Clean(cmp.Or(f.Message, f.Stack)), start):
			fit = 3
		case signed && !f.untrusted: // The run may have been pruned.
			fit = 2
		case inRun:
			fit = 1
		}
		if fit > bestFit {
			best, bestFit = f.Result, fit
		}
	}
	return best
}

func (s *subject) count(track history.Track, flaked evidence.History, judged map[string]*evidence.Verdict) {
	s.flaky, s.blocked = flakyTest{test: track.Test, signature: s.failure.Signature.Exact}, map[string]bool{}
	for _, o := range track.History {
		if s.cameIn(o) {
			s.failedIn, s.Figures.LastFailed = append(s.failedIn, o.Run.ID), o.Run.Time
		}
	}
	for _, o := range flaked {
		if !s.cameIn(o) {
			continue
		}
		s.flaky.flaked = append(s.flaky.flaked, o)
		if v := judged[o.Run.ID]; v != nil && v.Blocking || v == nil && !o.Passed() {
			s.blocked[o.Run.ID] = true
		}
	}
	s.Figures.Runs, s.Figures.Failures = len(track.History), len(s.failedIn)
	s.Figures.Flakes, s.Figures.Blocked = len(s.flaky.flaked), len(s.blocked)
}

// cameIn reports whether an attempt failed as the subject did. All of a test's generic failures count as one.
func (s *subject) cameIn(o evidence.Observation) bool {
	return slices.ContainsFunc(o.Attempts, func(a evidence.Attempt) bool {
		return a.Outcome == evidence.Fail && (a.Signature == s.failure.Signature || a.Signature.Alike(s.failure.Signature))
	})
}

// addTo merges t into the entry that its test may have already, so that no wasted time counts twice.
func (t flakyTest) addTo(tests []flakyTest) []flakyTest {
	i := slices.IndexFunc(tests, func(other flakyTest) bool { return other.test == t.test })
	if i < 0 {
		return append(tests, t)
	}
	known := counter{}
	tests[i].flaked = slices.DeleteFunc(slices.Concat(tests[i].flaked, t.flaked), func(o evidence.Observation) bool {
		return known.add(o.Run.ID) > 1
	})
	return tests
}
