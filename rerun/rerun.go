// Package rerun runs a test command, and reruns its failures in stages that
// each point at a cause:
//
//  1. the whole command as before, at once: a pass means randomness or a race;
//  2. with the clock moved forward: a pass means the date or time;
//  3. on another host: a pass means test order or the host's state.
//
// A rerun that was not the same experiment says so in [evidence.Result.Repeat]: it
// left tests out, drew another seed, or found files that a failed attempt had written.
//
// [Run] only gathers attempts: hand them to the engine for the verdicts. A [Harness]
// also draws on the engine's history, and makes experiments: it diagnoses a flake, finds
// the commit that brought it, verifies a fix, and compares a failure with the merge base.
package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/leftover"
	"github.com/flakewarden/flakewarden/rerun/internal/process"
)

// Options are the settings of [Run], [Once] and a [Harness]. The zero value works.
type Options struct {
	// Dir is the working directory. Empty is the current one.
	Dir string
	// Stdin goes to the first run only. Stdout and Stderr get the output of every run.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Progress is told, in a sentence, what is being done or left undone. The text is untrusted.
	Progress func(sentence string)

	// Stages is the last stage to try. Zero means all three.
	Stages evidence.Stage
	// Retries is the number of stage 1 attempts for a test. Zero means 2.
	Retries int
	// FlakeRate returns the share of runs in which a test is known to flake. One
	// that would often fail all of its Retries gets up to 10. [Harness.FlakeRate] fits.
	FlakeRate func(ctx context.Context, test evidence.Test) float64
	// MaxFailures is the most tests that may fail for reruns to be made. Zero means 10.
	MaxFailures int
	// Budget caps the time of all reruns together. Zero means 10 minutes, or room for
	// three runs of the whole command if that is more. Without room for one, only the
	// failing suites are repeated, and their results are [evidence.Narrowed].
	//
	// It also caps [Harness.Diagnose] (zero means 5 minutes), [Harness.Bisect] (an hour)
	// and [Harness.VerifyFixes] (no limit).
	Budget time.Duration
	// Deadline, unless it is zero, is when reruns must have ended, whatever the Budget.
	Deadline time.Time
	// AllowEmpty lets a command that succeeds without running a test be complete.
	AllowEmpty bool
	// SharedCheckout says that other tests run in the checkout meanwhile, as Go's packages do.
	// Files outside Dir's package are then left in place, and weigh against a retry less readily.
	SharedCheckout bool
	// PassOver has the paths of files that change meanwhile and are nothing to the tests, such as a store.
	PassOver []string

	// Shifts are how far stage 2 moves the clock, one attempt for each. Nil means
	// two, which between them leave any hour, weekend or turn of the month.
	Shifts []time.Duration
	// Wait is how long stage 2 waits where the clock cannot be moved. Zero means 30 seconds.
	Wait time.Duration

	// Elsewhere is a command prefix that reaches another host with a POSIX shell
	// and the same code, such as {"ssh", "ci2"}.
	Elsewhere []string
	// ElsewhereDir is the working directory there. Empty means Dir if that host has
	// it, and otherwise wherever the prefix starts.
	ElsewhereDir string

	// version and changed describe the checkout before the first run, where a [Harness] knows them.
	version string
	changed []string
	// environ is the tests' environment, and launched is set if another command started them.
	environ  process.Environment
	launched *launched
}

// Result is what [Run] gathered.
type Result struct {
	// Run holds the attempts, and says whether tests were lost. Its ID, commit and
	// the like are for the caller to fill in.
	Run evidence.Run
	// Status is the exit status of the first run.
	Status int
	// Failing has a failed attempt of each test that did not pass a true retry.
	Failing []evidence.Result

	// first and end, which is that of the budget, are for the experiments that may follow.
	first *outcome
	end   time.Time
}

// Fill returns the run that the caller has described, with the attempts and all else that was gathered.
func (r Result) Fill(run evidence.Run) evidence.Run {
	ran := r.Run
	run.Results, run.Reports, run.ExpectedReports = ran.Results, ran.Reports, ran.ExpectedReports
	run.Incomplete, run.Log, run.RetryNote, run.AllowEmpty = ran.Incomplete, ran.Log, ran.RetryNote, ran.AllowEmpty
	run.Seed = ran.Seed
	return run
}

// Run runs the tests, and reruns those that fail. Failing tests are no error: an
// error means that the command could not be started, or that ctx ended.
func Run(ctx context.Context, runner Runner, o Options) (Result, error) {
	x, err := newExecutor(runner, o)
	if err != nil {
		return Result{}, err
	}
	watch := leftover.Start(x.Dir, o.version, o.changed)
	watch.Shared, watch.PackageOnly = x.SharedCheckout || x.launched != nil, x.SharedCheckout
	watch.PassOver(x.Stdout, x.Stderr, os.Stdout, os.Stderr)
	watch.PassOverPaths(x.PassOver...)
	first, err := x.executeFirst(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := checkFirst(ctx, first, watch); err != nil {
		return Result{}, cmp.Or(context.Cause(ctx), err)
	}
	s := &stages{executor: x, ledger: newLedger(first), watch: watch, budget: newBudget(x.Budget, x.Deadline, first)}

	limited, cancel := context.WithDeadline(ctx, s.budget.end)
	defer cancel()
	switch err := s.run(limited); {
	case ctx.Err() != nil:
		return Result{}, context.Cause(ctx)
	case errors.Is(err, context.DeadlineExceeded):
		x.sayf("reruns stopped: they have used their budget of %s", s.budget.total)
	case err != nil:
		x.sayf("reruns stopped: %v", err)
	}
	run := s.finish()
	run.AllowEmpty = x.AllowEmpty
	// With no test to speak, the output is all there is to tell why.
	if run.Incomplete != "" && len(run.Failed()) == 0 {
		run.Log = first.log
	}
	if len(s.order) > 0 {
		run.Seed = first.shuffle
	}
	return Result{Run: run, Status: first.status, Failing: s.failing(), first: first, end: s.budget.end}, nil
}

// Once runs the suites of some tests once, and returns those tests' attempts as
// first attempts. In another checkout, it shows whether they failed there too.
func Once(ctx context.Context, runner Runner, tests []evidence.Result, o Options) (evidence.Run, error) {
	x, err := newExecutor(runner, o)
	if err != nil {
		return evidence.Run{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(x.Budget, leastBudget))
	defer cancel()
	out, err := x.execute(ctx, Job{Stage: evidence.StageRetry, Scope: Suites, Tests: tests})
	if err != nil {
		return evidence.Run{}, err
	}
	run := evidence.Run{Incomplete: out.Run.Incomplete}
	for _, test := range tests {
		run.Results = append(run.Results, out.firstAttempts(test.Test)...)
	}
	return run, nil
}

func (o Options) withDefaults() (Options, error) {
	if o.Stages < 0 || o.Stages > evidence.StageElsewhere {
		return o, fmt.Errorf("there is no stage %d: the stages are 1, 2 and 3", o.Stages)
	}
	if o.Retries < 0 || o.MaxFailures < 0 || o.Budget < 0 || o.Wait < 0 {
		return o, errors.New("a number of retries or failures, a budget or a wait cannot be negative")
	}
	for _, shift := range o.Shifts {
		if shift < time.Second {
			return o, fmt.Errorf("the clock can only be moved forward, and by a second or more, not by %s", shift)
		}
	}
	o.Stages = cmp.Or(o.Stages, evidence.StageElsewhere)
	o.Retries = cmp.Or(o.Retries, 2)
	o.MaxFailures = cmp.Or(o.MaxFailures, 10)
	o.Wait = cmp.Or(o.Wait, 30*time.Second)
	if len(o.Shifts) == 0 {
		o.Shifts = []time.Duration{29*time.Hour + 17*time.Minute, 85*time.Hour + 43*time.Minute}
	}
	if o.Stdout == nil {
		o.Stdout = io.Discard
	}
	if o.Stderr == nil {
		o.Stderr = io.Discard
	}
	return o, nil
}

func (o Options) sayf(format string, args ...any) {
	if o.Progress != nil {
		o.Progress(redact.Secrets(fmt.Sprintf(format, args...)))
	}
}

// describe names a few tests for a line of progress.
func describe(tests []evidence.Result) string {
	if len(tests) == 1 {
		return tests[0].String()
	}
	return tests[0].String() + " and " + text.Count(len(tests)-1, "other")
}
