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
	// failedIn and blocked hold run IDs, oldest first.
	failedIn, blocked []string
}

// study returns what history says of a project's proposals. It also returns the time that ages are measured from.
func study(
	ctx context.Context, store flakewarden.Store, project string, proposals []route.Proposal, opts Options,
) (subjects []*subject, present time.Time, err error) {
	subjects, err = askProject(ctx, store, project, opts, func(s *summary, r *reader) ([]*subject, error) {
		present = s.Present
		return s.study(ctx, r, proposals)
	})
	return subjects, present, err
}

func (s *summary) study(ctx context.Context, r *reader, proposals []route.Proposal) ([]*subject, error) {
	tests := make([]evidence.Test, len(proposals))
	for i, p := range proposals {
		tests[i] = r.renamed.Current(p.Test, cmp.Or(p.LastSeen.Time, p.Proposed))
	}
	records, err := s.records(ctx, r, tests, 0)
	if err != nil {
		return nil, err
	}
	byRun := map[string][]int{}
	for i, p := range proposals {
		byRun[p.LastSeen.Run] = append(byRun[p.LastSeen.Run], i)
	}
	subjects := make([]*subject, len(proposals))
	for id, places := range byRun {
		run, err := r.run(ctx, id)
		if err != nil {
			return nil, err
		}
		for _, i := range places {
			named, err := r.failureOf(ctx, proposals[i], records[tests[i]], r.attempts(run, tests[i]))
			if err != nil {
				return nil, err
			}
			subjects[i] = s.subject(proposals[i], named, records[tests[i]])
		}
	}
	return subjects, nil
}

func (s *summary) subject(p route.Proposal, named evidence.Result, t *testRecord) *subject {
	sub := &subject{Proposal: Proposal{Proposal: p, Error: errorOf(p, named)}, failure: named}
	sub.count(t)
	sub.Figures.Impact = measure([]flakyTest{sub.flaky}, s.mainBranch, s.Present).Score
	return sub
}

// failureOf returns the attempt that a proposal is about, of the test under its present name, given its
// failed attempts in the proposal's run. Its signature may be from an older way of signing, so its message counts too.
func (r *reader) failureOf(
	ctx context.Context, p route.Proposal, t *testRecord, inRun []evidence.Result,
) (evidence.Result, error) {
	start := strings.TrimSuffix(p.Message, "…")
	for _, fits := range []func(evidence.Result) bool{
		func(a evidence.Result) bool { return a.Signature.Exact == p.Signature },
		func(a evidence.Result) bool { return strings.HasPrefix(text.Clean(cmp.Or(a.Message, a.Stack)), start) },
	} {
		if i := slices.IndexFunc(inRun, fits); i >= 0 {
			return inRun[i], nil
		}
	}
	if signed, found := t.Ways.trusted(p.Signature); found { // The run may have been pruned.
		return r.attempt(ctx, t.Test, signed.Run, p.Signature)
	} else if len(inRun) > 0 {
		return inRun[0], nil
	}
	return evidence.Result{Message: p.Message, Signature: evidence.Signature{Exact: p.Signature}}, nil
}

func (s *subject) count(t *testRecord) {
	s.flaky = flakyTest{record: t, signature: s.failure.Signature.Exact}
	for i := range t.Failures {
		f := &t.Failures[i]
		if !s.cameIn(f) {
			continue
		}
		s.failedIn, s.Figures.LastFailed = append(s.failedIn, f.Run.ID), f.Run.Time
		if f.Flaked {
			s.flaky.flaked = append(s.flaky.flaked, f)
		}
		if f.Flaked && f.Blocked {
			s.blocked = append(s.blocked, f.Run.ID)
		}
	}
	s.Figures.Runs, s.Figures.Failures = t.Runs, len(s.failedIn)
	s.Figures.Flakes, s.Figures.Blocked = len(s.flaky.flaked), len(s.blocked)
}

// cameIn reports whether an attempt failed as the subject did. All of a test's generic failures count as one.
func (s *subject) cameIn(f *failure) bool {
	return slices.ContainsFunc(f.Signatures, func(signature evidence.Signature) bool {
		return signature == s.failure.Signature || signature.Alike(s.failure.Signature)
	})
}

// addTo merges t into the entry that its test may have already, so that no wasted time counts twice.
func (t flakyTest) addTo(tests []flakyTest) []flakyTest {
	i := slices.IndexFunc(tests, func(other flakyTest) bool { return other.record == t.record })
	if i < 0 {
		return append(tests, t)
	}
	both := slices.Concat(tests[i].flaked, t.flaked)
	slices.SortFunc(both, func(a, b *failure) int { return cmp.Compare(a.Place, b.Place) })
	tests[i].flaked = slices.Compact(both)
	return tests
}
