package rerun

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Verification is what [Harness.VerifyFix] found.
type Verification struct {
	evidence.Test
	// FlakeRate is the share of runs that failed before the fix.
	FlakeRate float64 `json:"flake_rate"`
	// Needed is how many passes in a row it takes, and Passed how many there were.
	Needed   int  `json:"needed"`
	Passed   int  `json:"passed"`
	Verified bool `json:"verified"`
}

// VerifyFix repeats a test, as [Verify] does, until one that still flaked at the given
// rate would have failed 19 times in 20, and records the attempts. A rate of zero
// stands for the recorded one. The name is the test's, or "SUITE NAME". A test that
// fails again is no error.
func (h Harness) VerifyFix(ctx context.Context, name string, rate float64) (Verification, error) {
	h, err := h.begin()
	if err != nil {
		return Verification{}, err
	}
	if !(rate >= 0 && rate <= 1) {
		return Verification{}, fmt.Errorf("a flake rate is a share from 0 to 1, not %v", rate)
	}
	test, found, err := insight.LastAttempt(ctx, h.Engine.Store(), h.Run.Project, h.Run.Variant, name)
	if err != nil {
		return Verification{}, err
	}
	if !found {
		test.Name = name
	}
	recorded, err := h.recordedRate(ctx, test.Test)
	if err != nil {
		return Verification{}, err
	}
	v := Verification{FlakeRate: cmp.Or(rate, recorded.Share())}
	if v.FlakeRate == 0 {
		return v, fmt.Errorf("no failure of %q is on record; check the name and --variant, or give --rate", name)
	}
	v.Needed = history.PassesNeeded(v.FlakeRate)
	h.Options.sayf("at a flake rate of %s, it takes %s in a row to be 95%% sure",
		text.Percent(v.FlakeRate), text.Count(v.Needed, "pass"))

	attempts, err := Verify(ctx, h.Runner, test, v.Needed, h.Options)
	if err != nil {
		return v, err
	}
	repeats := map[string]bool{}
	for _, r := range attempts.Results {
		v.Test, repeats[r.Report] = r.Test, true
	}
	failures := len(attempts.Failed())
	v.Passed, v.Verified = len(repeats)-failures, failures == 0
	run := h.Run
	run.ID, run.Results = run.ID+"-verify", attempts.Results
	return v, h.Engine.Record(ctx, run)
}

// Verify repeats a test with its suite, each time in a fresh process, until it
// has passed that many times or has failed once. It returns the test's attempts.
// A failure that the framework retried counts; a repeat in which the test did
// not run is an error. [Options.Budget] does not apply.
//
// If the test has no suite, the whole command runs first, to find it by its name.
func Verify(ctx context.Context, runner Runner, test evidence.Result, times int, o Options) (evidence.Run, error) {
	var run evidence.Run
	x, err := newExecutor(runner, o)
	if err != nil {
		return run, err
	}
	for n := 1; n <= times; n++ {
		job := Job{Stage: evidence.StageRetry, Scope: Suites, Tests: []evidence.Result{test}}
		if test.Suite == "" {
			job = Job{Stage: evidence.StageRetry, Scope: All}
		}
		job.verifying = true
		x.sayf("run %d of %d", n, times)
		out, err := x.execute(ctx, job)
		if err != nil {
			return run, err
		}
		if job.Scope == All {
			if test, err = out.find(test); err != nil {
				return run, err
			}
		}
		attempts := out.firstAttempts(test.Test)
		run.Results = append(run.Results, attempts...)
		if len(run.Failed()) > 0 {
			break
		} else if !slices.ContainsFunc(attempts, passed) {
			const remedy = "check that the command includes it, and that it is not skipped"
			return run, fmt.Errorf("%s did not run (exit status %d); "+remedy, test.Test, out.status)
		}
	}
	return run, nil
}

// find returns the one test that has the name, alone or after its suite.
func (o *outcome) find(wanted evidence.Result) (evidence.Result, error) {
	var found []evidence.Result
	for _, test := range o.order {
		if test.Name == wanted.Name || test.String() == wanted.Name {
			found = append(found, o.byTest[test][0])
		}
	}
	switch len(found) {
	case 0:
		return wanted, fmt.Errorf("the command ran no test named %q (exit status %d)", wanted.Name, o.status)
	case 1:
		return found[0], nil
	}
	return wanted, fmt.Errorf("%q names %d tests; give one in full, such as %q",
		wanted.Name, len(found), found[0].String())
}
