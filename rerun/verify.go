package rerun

import (
	"context"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// Verify repeats a test with its suite, each time in a fresh process, until it
// has passed that many times or has failed once. It returns the test's attempts.
// A failure that the framework retried counts; a repeat in which the test did
// not run is an error. [Options.Budget] does not apply.
//
// If the test has no suite, the whole command runs first, to find it by its name.
func Verify(ctx context.Context, runner Runner, test evidence.Result, times int, o Options) (run evidence.Run, err error) {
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
			return run, fmt.Errorf("%s did not run (exit status %d); check that the command includes it, and that it is not skipped", test.Test, out.status)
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
	return wanted, fmt.Errorf("%q names %d tests; give one in full, such as %q", wanted.Name, len(found), found[0].String())
}
