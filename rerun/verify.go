package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
	"github.com/flakewarden/flakewarden/route"
)

// Verification is what [Harness.VerifyFixes] found of one test.
type Verification struct {
	evidence.Test
	// FlakeRate is the share of runs that failed before the fix.
	FlakeRate float64 `json:"flake_rate"`
	// Conditions say how it was run.
	Conditions []string `json:"conditions"`
	// Needed is how many passes in a row it takes, and Passed how many there were.
	Needed int `json:"needed"`
	Passed int `json:"passed"`
	// Failed is whether it failed again. If neither that nor Verified holds, the budget ran out.
	Failed   bool `json:"failed"`
	Verified bool `json:"verified"`
	// Confidence is the chance that a test which still failed at that rate would have shown it.
	Confidence float64 `json:"confidence"`
	// Proposal is the ID of the release that awaits a person, if the test is verified and quarantined.
	Proposal string `json:"proposal,omitempty"`
}

// VerifyFix is [Harness.VerifyFixes] for one test.
func (h Harness) VerifyFix(ctx context.Context, name string, rate float64) (Verification, error) {
	all, err := h.VerifyFixes(ctx, []string{name}, rate)
	if len(all) == 0 {
		return Verification{}, err
	}
	return all[0], err
}

// VerifyFixes repeats tests in the conditions in which they failed, until one that still flaked
// would have failed 19 times in 20. That is the whole command, unless a diagnosis knows a quicker
// way. It proposes the release of each quarantined test that passes, and records no run.
//
// A name is a test's, or "SUITE NAME". With none, it takes the quarantined tests whose source the
// branch touches. A rate of zero stands for the recorded one. A test that fails again is no
// error; a command in which it could not have failed is.
func (h Harness) VerifyFixes(ctx context.Context, names []string, rate float64) ([]Verification, error) {
	h, err := h.begin()
	if err != nil {
		return nil, err
	}
	if !(rate >= 0 && rate <= 1) {
		return nil, fmt.Errorf("a flake rate is a share from 0 to 1, not %v", rate)
	}
	x, err := newExecutor(h.Runner, h.Options)
	if err != nil {
		return nil, err
	}
	fixes, err := h.findFixes(ctx, names, rate)
	if err != nil || len(fixes) == 0 {
		return nil, err
	}
	limited := ctx
	if x.Budget > 0 {
		var cancel context.CancelFunc
		limited, cancel = withBudget(ctx, time.Now().Add(x.Budget))
		defer cancel()
	}
	if err := h.runChecks(limited, x, fixes); err != nil && !errors.Is(err, errBudget) {
		return nil, err
	}
	var all []Verification
	for _, f := range fixes {
		v := f.verification()
		if v.Proposal, err = h.actOn(ctx, f, v); err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// check is one condition under which a fix has to pass so many times.
type check struct {
	experiment.Condition
	// rate is the share of such runs that failed before the fix. It is zero for a run that is made only to be safe.
	rate           float64
	needed, passed int
}

// runChecks lets all tests share the runs of the whole command.
func (h Harness) runChecks(ctx context.Context, x *executor, fixes []*fix) error {
	wantsWhole := func(f *fix) bool { return !f.failed && (f.bench == nil || f.whole.passed < f.whole.needed) }
	for n := 1; slices.ContainsFunc(fixes, wantsWhole); n++ {
		x.sayf("run %d of the whole command", n)
		whole, err := x.runWhole(ctx)
		if err != nil {
			return err
		}
		for _, f := range fixes {
			if f.bench == nil {
				err = h.plan(ctx, f, x, whole)
			}
			if err == nil && !f.failed {
				err = f.count(&f.whole, f.bench.sampleOf(whole))
			}
			if err == nil && n == 1 { // They are the likelier to fail.
				err = f.runOwnChecks(ctx)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fix) runOwnChecks(ctx context.Context) error {
	for i := range f.own {
		for c := &f.own[i]; !f.failed && c.passed < c.needed; {
			f.bench.sayf("run %d of %d of %s, %s", c.passed+1, c.needed, f.bench.test, c.Condition)
			sample, err := f.bench.Run(ctx, c.Condition)
			if errors.Is(err, experiment.ErrUnsupported) {
				return fmt.Errorf("%s failed %s, and a pass without that would show nothing: %w", f.bench.test, c.Condition, err)
			} else if err == nil {
				err = f.count(c, sample)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *fix) count(c *check, sample experiment.Sample) error {
	if !sample.Ran() {
		const remedy = "check that the command includes it, and that it is not skipped"
		return fmt.Errorf("%s did not run %s; "+remedy, f.bench.test, c.Condition)
	}
	if f.failed = sample.Fails(); !f.failed && c.passed < c.needed {
		c.passed++
	}
	return nil
}

func (f *fix) verification() Verification {
	v := Verification{Test: evidence.Test{Name: f.name}, FlakeRate: f.rate, Failed: f.failed, Conditions: []string{}}
	if f.bench == nil {
		return v
	}
	v.Test, v.Confidence = f.bench.test, 1
	for _, c := range append(slices.Clone(f.own), f.whole) {
		v.Conditions = append(v.Conditions, c.String())
		v.Needed, v.Passed = v.Needed+c.needed, v.Passed+c.passed
		if c.rate > 0 {
			v.Confidence = min(v.Confidence, history.SureOfFix(c.rate, c.passed))
		}
	}
	if f.failed {
		v.Confidence = 0
	}
	v.Verified = !f.failed && v.Passed == v.Needed
	return v
}

// actOn proposes the release of a test that is verified, and lets that of one which failed lapse.
func (h Harness) actOn(ctx context.Context, f *fix, v Verification) (proposal string, err error) {
	if len(f.quarantines) == 0 || h.Run.Untrusted {
		return "", nil
	} else if v.Failed {
		return "", h.Engine.Queue().Recur(ctx, f.quarantines...)
	} else if !v.Verified {
		return "", nil
	}
	where := cmp.Or(text.ShortCommit(h.Run.Commit), "an unknown commit")
	if !history.IsMain(h.Run.Branch, h.MainBranch) {
		where += " of " + h.Run.Branch + ", which has to be merged first"
	}
	reason := fmt.Sprintf("It passed %s in a row in the conditions of its failure, at %s. A fix is %s certain.",
		text.Count(v.Passed, "time"), where, text.Percent(min(v.Confidence, 0.99)))
	var p route.Proposal
	if p, err = h.Engine.ProposeRelease(ctx, h.Run.Project, f.quarantines[0].Test, reason); p.State != route.Pending {
		return "", err
	}
	return p.ID, err
}
