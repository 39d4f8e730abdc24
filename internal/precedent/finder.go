package precedent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
)

const (
	nearestTexts  = 16
	maxPrecedents = 8
	// leastSimilarity keeps out precedents that share only common words.
	leastSimilarity = 0.5
)

// Finder finds the precedents for the cases of one run.
type Finder struct {
	until   time.Time
	renames history.Renames
	// confirmed holds people's precedents, which are few, by loose signature.
	confirmed map[string][]evidence.Precedent
	// byTest holds the same by their tests.
	byTest map[evidence.Test][]evidence.Precedent
	index  func() (*index, error)
	found  map[query][]evidence.Precedent
}

// query is equal for failures that a search would find the same precedents for.
type query struct{ said, domDiff string }

// Finder returns a finder for one run of the project. Proofs from after until do
// not count, unless that is zero.
func (l *Library) Finder(ctx context.Context, project string, until time.Time) (*Finder, error) {
	confirmed, err := record.List[evidence.Precedent](ctx, l.store, record.Key(record.Confirmed, project))
	if err != nil {
		return nil, fmt.Errorf("read the confirmed verdicts: %w", err)
	}
	renames, err := history.LoadRenames(ctx, l.store, project)
	if err != nil {
		return nil, fmt.Errorf("read the renamed tests: %w", err)
	}
	f := &Finder{
		renames:   renames,
		until:     until,
		confirmed: map[string][]evidence.Precedent{},
		byTest:    map[evidence.Test][]evidence.Precedent{},
		index:     sync.OnceValues(func() (*index, error) { return l.index(ctx, project) }),
		found:     map[query][]evidence.Precedent{},
	}
	for _, p := range f.renamed(confirmed) {
		f.confirmed[p.Signature.Loose] = append(f.confirmed[p.Signature.Loose], p)
		f.byTest[p.Test] = append(f.byTest[p.Test], p)
	}
	return f, nil
}

// Confirmed returns what people said of failures with a signature alike to that of
// any failed attempt. It needs no search. A failure with no signature matches only
// such failures of its own test that were called a defect, since doubt is one.
// A defect of the test that was signed in another way matches by its wording.
func (f *Finder) Confirmed(c *evidence.Case) []evidence.Precedent {
	var said []evidence.Precedent
	seen := map[string]bool{}
	for _, failure := range c.Failures() {
		if way := failure.Signature.Loose; !seen[way] {
			said, seen[way] = append(said, f.confirmed[way]...), true
		}
	}
	said = slices.DeleteFunc(said, func(p evidence.Precedent) bool {
		return p.Signature == evidence.Signature{} && !unsignedDefect(c.Test, p)
	})
	for _, p := range f.byTest[c.Test] {
		worded := func(failure evidence.Result) bool { return defectByWording(failure, p) }
		if !seen[p.Signature.Loose] && slices.ContainsFunc(c.Failures(), worded) {
			said = append(said, p)
		}
	}
	return said
}

// Similar returns the precedents that may speak about the case, best first.
func (f *Finder) Similar(ctx context.Context, c *evidence.Case) ([]evidence.Precedent, error) {
	found, err := f.search(ctx, c)
	if err != nil {
		return nil, err
	}
	missed := slices.DeleteFunc(f.Confirmed(c), func(p evidence.Precedent) bool {
		return slices.ContainsFunc(found, func(q evidence.Precedent) bool { return q.Text == p.Text })
	})
	// People's come first, then this test's own, so that a failure common to many tests cannot crowd them out.
	var groups [4][]evidence.Precedent
	for _, p := range slices.Concat(missed, found) {
		rank := 0
		if p.By == "" {
			rank += 2
		}
		if p.Test != c.Test {
			rank++
		}
		if len(groups[rank]) < maxPrecedents && f.admissible(c, p) {
			groups[rank] = append(groups[rank], p)
		}
	}
	kept := slices.Concat(groups[:]...)
	return kept[:min(len(kept), maxPrecedents)], nil
}

func (f *Finder) search(ctx context.Context, c *evidence.Case) ([]evidence.Precedent, error) {
	failure := c.Failure()
	q := query{cmp.Or(failure.Signature.Exact, failure.Message+failure.Stack), failure.DOMDiff}
	if found, known := f.found[q]; known {
		return found, nil
	}
	index, err := f.index()
	if err != nil || len(index.byText) == 0 {
		return nil, err
	}
	found, err := index.search(ctx, Text(failure, c.Run), nearestTexts)
	if err != nil {
		return nil, err
	}
	f.found[q] = f.renamed(found)
	return f.found[q], nil
}

// renamed gives the precedents' tests their present names, in place.
func (f *Finder) renamed(precedents []evidence.Precedent) []evidence.Precedent {
	for i, p := range precedents {
		precedents[i].Test = f.renames.Current(p.Test, p.Time)
	}
	return precedents
}

// admissible keeps a change from being its own precedent, and the future out of the past.
func (f *Finder) admissible(c *evidence.Case, p evidence.Precedent) bool {
	similar := p.Similarity >= leastSimilarity
	if p.By != "" {
		return similar || p.Signature.Alike(c.Failure().Signature)
	}
	ownBranch := p.Branch == c.Run.Branch && !history.IsMain(p.Branch, c.MainBranch)
	future := !f.until.IsZero() && p.Time.After(f.until)
	return similar && p.Run != c.Run.ID && !ownBranch && !future
}
