package rerun

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/review"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
	"github.com/flakewarden/flakewarden/route"
)

// fix is a test that is thought to be fixed, with what is known of its failure.
type fix struct {
	name        string
	last        *insight.LastFailure
	quarantines []route.Quarantine
	findings    history.Findings
	// rate is the share of ordinary runs that failed, and given is whether the caller said so.
	rate  float64
	given bool

	// bench and the checks are set once the whole command has run.
	bench  *bench
	whole  check
	own    []check
	failed bool
}

// findFixes gathers what is known of each test. It is an error if nothing says how often one failed.
func (h Harness) findFixes(ctx context.Context, names []string, rate float64) (fixes []*fix, err error) {
	quarantines, err := h.Engine.Quarantines(ctx, h.Run.Project)
	if err != nil {
		return nil, err
	}
	part, err := h.part(ctx)
	if err != nil {
		return nil, err
	}
	quarantines = slices.DeleteFunc(quarantines, func(q route.Quarantine) bool {
		otherCell := h.Run.Variant != "" && !strings.HasPrefix(q.Variant+"/", h.Run.Variant+"/")
		return otherCell || part != "" && !strings.Contains("/"+q.Variant+"/", "/"+part+"/")
	})
	if len(names) == 0 {
		if names, err = h.touched(ctx, quarantines); err != nil {
			return nil, err
		}
	}
	notebook, err := history.LoadNotebook(ctx, h.Engine.Store(), h.Run.Project)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		f := &fix{name: name, rate: rate, given: rate > 0}
		isOther := func(q route.Quarantine) bool { return !q.IsNamed(name) }
		f.quarantines = slices.DeleteFunc(slices.Clone(quarantines), isOther)
		for test, findings := range notebook {
			if test.IsNamed(name) && findings.Condition != nil {
				f.findings = findings
			}
		}
		if err := h.findRate(ctx, f); err != nil {
			return nil, err
		}
		fixes = append(fixes, f)
	}
	return fixes, nil
}

// findRate takes the lower of history's rate and the quarantine's, which asks for the more passes.
func (h Harness) findRate(ctx context.Context, f *fix) (err error) {
	f.last, err = h.lastFailure(ctx, f.name)
	if err != nil || f.given {
		return err
	}
	f.rate = review.RateOf(f.quarantines)
	if f.last != nil {
		recorded, err := h.recordedRate(ctx, f.last.Test)
		if err != nil {
			return err
		}
		f.rate = min(cmp.Or(f.rate, 1), cmp.Or(recorded.Share(), f.rate))
	}
	if f.rate == 0 && len(f.quarantines) > 0 {
		f.rate = history.UnknownRate
	}
	if f.rate == 0 && f.findings.Rate == 0 {
		return fmt.Errorf("no failure of %q is on record; check the name and --variant, or give --rate", f.name)
	}
	return nil
}

// touched returns the names of the quarantined tests whose file the branch changes or, in Go, whose package.
func (h Harness) touched(ctx context.Context, quarantines []route.Quarantine) (names []string, err error) {
	repo, err := git.Open(ctx, h.Options.Dir)
	if err != nil {
		return nil, fmt.Errorf("name the tests to verify, since the branch's changes are unknown: %w", err)
	}
	base, err := h.baseOfChange(ctx, repo, "")
	if err != nil {
		return nil, fmt.Errorf("name the tests to verify, since the branch's changes are unknown: %w", err)
	}
	changes, index, err := changedSource(ctx, repo, base)
	if err != nil {
		return nil, err
	}
	files := slices.Collect(maps.Keys(changes))
	for _, q := range quarantines {
		place, found := index.Find(evidence.Result{Test: q.Test})
		touches := func(file string) bool {
			return file == place.File || path.Ext(file) == ".go" && path.Dir(file) == path.Dir(place.File)
		}
		name := storedName(q.Test).String()
		if found && slices.ContainsFunc(files, touches) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// plan finds the test in a run of the whole command, and sets the checks that its fix has to pass.
func (h Harness) plan(ctx context.Context, f *fix, x *executor, whole *outcome) error {
	test, err := whole.find(f.name)
	if err != nil {
		return err
	}
	f.bench = newBench(x, whole, test)
	f.quarantines = slices.DeleteFunc(f.quarantines, func(q route.Quarantine) bool { return q.Suite != test.Suite })
	f.whole = checkOf(experiment.Condition{Whole: true}, f.rate)
	if f.bench.sampleOf(whole).Fails() {
		return nil
	}
	explained, err := h.planDiagnosed(ctx, f)
	if err == nil && !explained && f.last != nil {
		err = h.planAsItFailed(ctx, f)
	}
	if err == nil && f.whole.rate > 0 {
		x.sayf("at a flake rate of %s, %s takes %s in a row to be 95%% sure",
			text.Percent(f.rate), test, text.Count(f.whole.needed, "pass"))
	}
	return err
}

func checkOf(c experiment.Condition, rate float64) check {
	rate = cmp.Or(rate, history.UnknownRate)
	return check{Condition: c, rate: rate, needed: history.PassesNeeded(rate)}
}

// planDiagnosed adds the condition of the test's diagnosis. If that explains the failure on record,
// one run of the whole command is enough.
func (h Harness) planDiagnosed(ctx context.Context, f *fix) (explained bool, err error) {
	var c experiment.Condition
	if f.findings.Rate == 0 || f.findings.Test != storedName(f.bench.test) {
		return false, nil
	} else if err := json.Unmarshal(f.findings.Condition, &c); err != nil {
		return false, fmt.Errorf("the diagnosis of %s is damaged: %w", f.bench.test, err)
	}
	if err := h.checkNeighbours(ctx, f.bench, c.With); err != nil {
		return false, err
	}
	if len(f.bench.companions(c.With)) < len(c.With) { // One is gone, or has another name now.
		c.With = f.bench.companions(f.bench.whole.begun)
	}
	f.own = append(f.own, checkOf(c, f.findings.Rate))
	explained = len(f.quarantines) == 0
	if f.last != nil {
		explained = history.WayOf(f.last.Result) == f.findings.Failure
	}
	if explained && !f.given {
		f.whole.rate, f.whole.needed, f.rate = 0, 1, cmp.Or(f.rate, f.findings.Rate)
	}
	return explained, nil
}

// planAsItFailed adds the order and the time of a recorded failure that no true retry got over.
func (h Harness) planAsItFailed(ctx context.Context, f *fix) error {
	if history.PassedOnRetry(history.Observe(f.last.Attempts)) {
		return nil
	}
	before, err := h.ranBefore(ctx, f.last)
	if err != nil {
		return err
	}
	if err := h.checkNeighbours(ctx, f.bench, before); err != nil {
		return err
	}
	c := f.bench.asItFailed(f.last, before)
	if f.last.Run.Seed != "" && len(c.With) > 0 {
		f.own = append(f.own, checkOf(experiment.Condition{With: c.With, Shuffle: c.Shuffle}, 1))
	} else if _, canOrder := h.Runner.(lab); f.last.Run.Seed != "" && canOrder {
		f.own = append(f.own, checkOf(experiment.Condition{}, 1)) // It came first.
	}
	if !c.At.IsZero() {
		f.own = append(f.own, checkOf(experiment.Condition{Whole: true, At: c.At}, 1))
	}
	return nil
}

var declaredName = regexp.MustCompile(`^[^/\[(]*`)

// checkNeighbours refuses a command that leaves out tests which ran before the failure, unless they were deleted.
func (h Harness) checkNeighbours(ctx context.Context, b *bench, before []evidence.Test) error {
	isolates := false // whether each suite has a process or a module registry of its own
	switch b.runner.(type) {
	case *goTest, jest, vitest, playwright:
		isolates = true
	}
	missing := slices.DeleteFunc(slices.Clone(before), func(t evidence.Test) bool {
		_, isSubtest := t.Parent()
		return t.Name == "" || isSubtest || b.whole.byTest[t] != nil || isolates && t.Suite != b.test.Suite
	})
	if len(missing) == 0 {
		return nil
	}
	if repo, err := git.Open(ctx, b.Dir); err == nil {
		index, err := sourceIndex(ctx, repo)
		if err != nil {
			return err
		}
		missing = slices.DeleteFunc(missing, func(t evidence.Test) bool {
			place, found := index.Find(evidence.Result{Test: t})
			words := strings.Fields(declaredName.FindString(t.Name))
			return !found || len(words) > 0 && !bytes.Contains(index.Content(place.File), []byte(words[len(words)-1]))
		})
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the command leaves out %s that ran before %s failed, such as %s, so it might not fail though "+
		"unfixed; give the command that it failed in", text.Count(len(missing), "test"), b.test, missing[0])
}
