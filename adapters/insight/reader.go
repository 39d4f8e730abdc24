package insight

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// reader reads what one project's runs, verdicts and people say of failures, under the tests' present names.
type reader struct {
	store      flakewarden.Store
	engine     *flakewarden.Engine
	project    string
	mainBranch string
	renamed    history.Renames
	// words are people's labels, by the ID of the run that they are about.
	words map[string][]evidence.Precedent
	// taken holds the runs that were read, by ID.
	taken map[string]*readRun
}

func newReader(ctx context.Context, store flakewarden.Store, project, mainBranch string) (*reader, error) {
	engine, err := flakewarden.New(flakewarden.WithStore(store))
	if err != nil {
		return nil, err
	}
	r := &reader{
		store: store, engine: engine, project: project, mainBranch: mainBranch,
		words: map[string][]evidence.Precedent{}, taken: map[string]*readRun{},
	}
	if r.renamed, err = history.LoadRenames(ctx, store, project); err != nil {
		return nil, fmt.Errorf("read the renamed tests: %w", err)
	}
	words, err := precedent.Words(ctx, store, []string{project})
	if err != nil {
		return nil, err
	}
	for _, word := range words {
		r.words[word.Run] = append(r.words[word.Run], word.Precedent)
	}
	return r, nil
}

// word returns what a person last said of the test's failure in that run, or nil.
func (r *reader) word(test evidence.Test, run *evidence.RunInfo) *evidence.Precedent {
	for _, word := range slices.Backward(r.words[run.ID]) {
		if r.renamed.Current(word.Test, run.Time) == test {
			return &word
		}
	}
	return nil
}

// run returns the run with its failed tests alone, or nil if it has been pruned.
func (r *reader) run(ctx context.Context, id string) (*evidence.Run, error) {
	if id == "" {
		return nil, nil
	}
	q := evidence.RunQuery{Projects: []string{r.project}, ID: id, Limit: 1, FailedTestsOnly: true}
	for run, err := range r.store.Runs(ctx, q) {
		if err != nil {
			return nil, fmt.Errorf("read run %q: %w", id, err)
		}
		return &run, nil
	}
	return nil, nil
}

// assessment returns nil for a run that has none.
func (r *reader) assessment(ctx context.Context, run string) (*flakewarden.Assessment, error) {
	a, err := r.engine.Assessment(ctx, r.project, run)
	if errors.Is(err, evidence.ErrNotFound) {
		return nil, nil
	}
	return a, err
}

// readRun is the little that a summary needs of a run.
type readRun struct {
	Run
	info *evidence.RunInfo
	// failed is in the order of the run, and byTest finds the same.
	failed []*sighting
	byTest map[evidence.Test]*sighting
}

// sighting is what a run says of a test that failed in it.
type sighting struct {
	test, ranAs evidence.Test
	// said has its failed attempts, but for those that another test's crash cut short.
	said []saying
	// passed is whether it also passed in that run.
	passed bool
	judged judged
}

type saying struct {
	signature evidence.Signature
	message   string
}

// judged is what a verdict said of a failure. It is zero where there is none.
type judged struct {
	// Label is set only if it settles the matter. The engine's "real defect"
	// does not, since that is also its word for doubt.
	Label   evidence.Label
	Cause   evidence.Cause
	Verdict bool
	Blocked bool
}

// mostSaid is how much of a message can be searched.
const mostSaid = 2000

// take reads the run's verdicts, and remembers what is needed of both.
func (r *reader) take(ctx context.Context, run *evidence.Run) (*readRun, error) {
	a, err := r.assessment(ctx, run.ID)
	if err != nil {
		return nil, err
	}
	read := &readRun{Run: Summarise(run, a), info: run.Info()}
	r.taken[run.ID] = read
	failed := run.Failed()
	if len(failed) == 0 {
		return read, nil
	}
	verdicts := verdictsByTest(a)
	attempts := history.Attempts(run, failed)
	read.byTest = make(map[evidence.Test]*sighting, len(failed))
	for _, test := range failed {
		s := newSighting(attempts[test], verdicts[test])
		s.test, s.ranAs = r.renamed.Current(test, run.Time), test
		// Where a run has both names of a renamed test, the present one is the test.
		if other := read.byTest[s.test]; other == nil || s.test == test {
			read.byTest[s.test] = s
		}
		read.failed = append(read.failed, s)
	}
	read.failed = slices.DeleteFunc(read.failed, func(s *sighting) bool { return read.byTest[s.test] != s })
	return read, nil
}

func verdictsByTest(a *flakewarden.Assessment) map[evidence.Test]*evidence.Verdict {
	verdicts := map[evidence.Test]*evidence.Verdict{}
	if a != nil {
		for i, v := range a.Verdicts {
			verdicts[v.Test()] = &a.Verdicts[i]
		}
	}
	return verdicts
}

func newSighting(attempts []evidence.Result, v *evidence.Verdict) *sighting {
	s := &sighting{passed: history.Observe(attempts).Passed()}
	if v != nil {
		s.judged = judged{Cause: v.Cause, Verdict: true, Blocked: v.Blocking}
		if v.Label != evidence.RealDefect {
			s.judged.Label = v.Label
		}
	}
	for _, a := range attempts {
		if a.Outcome != evidence.Fail || symptom.IsBystander(&a) {
			continue
		}
		// The copy lets go of a long trace.
		s.said = append(s.said, saying{a.Signature, strings.Clone(text.Head(cmp.Or(a.Message, a.Stack), mostSaid))})
		if symptom.Race(a) { // No pass proves a race harmless.
			s.judged.Label = evidence.RealDefect
		}
	}
	return s
}

// recall returns the run as take does, reading it only if it has not been taken.
func (r *reader) recall(ctx context.Context, id string) (*readRun, error) {
	if read := r.taken[id]; read != nil {
		return read, nil
	}
	run, err := r.run(ctx, id)
	if err != nil || run == nil {
		return &readRun{}, err
	}
	return r.take(ctx, run)
}

// attempts returns the failed ones of the test in the run, under its present name. A nil run has none.
func (r *reader) attempts(run *evidence.Run, test evidence.Test) (failed []evidence.Result) {
	if run == nil {
		return nil
	}
	for _, a := range run.Results {
		if a.Outcome == evidence.Fail && r.renamed.Current(a.Test, run.Time) == test {
			a.Test = test
			failed = append(failed, a)
		}
	}
	return failed
}

// attempt returns the test's last one in that run with the exact signature. Where there is none, it has only the test.
func (r *reader) attempt(ctx context.Context, test evidence.Test, runID, signature string) (evidence.Result, error) {
	run, err := r.run(ctx, runID)
	for _, a := range slices.Backward(r.attempts(run, test)) {
		if a.Signature.Exact == signature {
			return a, nil
		}
	}
	return evidence.Result{Test: test}, err
}
