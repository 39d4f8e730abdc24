package rerun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/leftover"
)

const (
	// mostRetries caps what a flake rate can add.
	mostRetries = 10
	// tolerableMiss is how often a known flake may fail all of its retries.
	tolerableMiss = 0.01
	// spareRounds are for tests that first run, or first fail, in a rerun.
	spareRounds = 10
)

// stages decides which job comes next.
type stages struct {
	*executor
	*ledger
	budget budget
	watch  *leftover.Watch
	aside  leftover.Files // what reruns are made without
}

func (s *stages) run(ctx context.Context) error {
	for _, stage := range []func(context.Context) error{s.atOnce, s.later, s.elsewhere}[:s.Stages] {
		if err := stage(ctx); err != nil {
			return err
		}
	}
	return nil
}

// atOnce is stage 1. It also runs the tests that a crash or a fail-fast flag kept from running.
func (s *stages) atOnce(ctx context.Context) error {
	for range max(s.Retries, mostRetries) + spareRounds {
		if n := len(s.failing()); n > s.MaxFailures {
			s.note(fmt.Sprintf("Reruns stopped with %d tests failing at once; --max-failures allows %d.", n, s.MaxFailures))
			return fmt.Errorf("%d tests fail at once, and the limit is %d", n, s.MaxFailures)
		}
		job, why := s.nextRetry(ctx)
		if why == "" {
			break
		}
		s.sayf("stage 1: %s", why)
		if err := s.retry(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

// retry carries out a job of stage 1.
func (s *stages) retry(ctx context.Context, job Job) error {
	start := time.Now()
	if job.Scope != All && slices.ContainsFunc(job.Tests, failed) {
		s.note(s.budget.shortfall())
	}
	out, err := s.repeat(ctx, job)
	if errors.Is(err, context.DeadlineExceeded) && job.Scope == All {
		const note = "The budget of %s stopped a retry of the whole command after %s. " +
			"One that ends would be proof: %s."
		s.note(fmt.Sprintf(note, s.budget.total, rounded(time.Since(start)), s.budget.remedy("a larger --budget")))
	}
	if err != nil {
		return err
	}
	if !out.narrowed {
		s.budget.whole = out.took
	}
	altered := s.addRetry(job, out)
	s.setAside(slices.Concat(out.prepared, out.preparedWithin), altered)
	return nil
}

// setAside has reruns do without the files that some tests may owe their passes to, and gives those their retries anew.
func (s *stages) setAside(files leftover.Files, altered []*testState) {
	files = files.Without(s.aside)
	if len(altered) == 0 || len(files) == 0 || slices.ContainsFunc(files, isFixed) {
		return
	}
	s.sayf("stage 1: setting aside what a failed attempt wrote: %s", text.Line(strings.Join(files.Names(), ", "), 300))
	s.aside = append(s.aside, files...)
	for _, state := range altered {
		state.retries = 0
	}
}

// nextRetry returns the next job of stage 1 and its purpose, which is empty if there is none.
func (s *stages) nextRetry(ctx context.Context) (job Job, why string) {
	job = Job{Stage: evidence.StageRetry, Scope: s.budget.scope()}
	var spent []evidence.Result
	for _, failure := range s.failing() {
		switch state := s.tests[failure.Test]; {
		case state.unprovable:
		case job.Scope != All && state.failedWhole:
			// A pass without its neighbours must not outweigh a true retry that failed.
			spent = append(spent, failure)
		case state.retries < s.retriesFor(ctx, failure.Test):
			job.Tests = append(job.Tests, failure)
		default:
			spent = append(spent, failure)
		}
	}
	for _, failure := range spent {
		if s.crashed[failure.Suite] && failure.Name != "" {
			job.Skip = append(job.Skip, failure.Test)
		}
	}
	switch {
	case len(job.Tests) > 0 && (job.Scope == All || s.lostAll):
		why = "running the command again for " + describe(job.Tests)
	case len(job.Tests) > 0:
		why = "the budget has no room for the whole command; running the suites of " + describe(job.Tests) + " again"
	case len(s.lost) > 0 && len(job.Skip) > s.skipped:
		why = "running the tests that never ran, without " + describe(spent)
		job.Scope = Suites
	}
	s.skipped = max(s.skipped, len(job.Skip))
	for _, suite := range s.lostSuites() {
		job.Tests = append(job.Tests, evidence.Result{Test: evidence.Test{Suite: suite}})
	}
	if s.lostAll {
		job.Scope = All
	}
	return job, why
}

func (s *stages) retriesFor(ctx context.Context, test evidence.Test) int {
	state := s.tests[test]
	if state.allowed == 0 {
		state.allowed = s.Retries
		if s.FlakeRate != nil {
			state.allowed = max(s.Retries, retriesAt(s.FlakeRate(ctx, test)))
		}
	}
	return state.allowed
}

// retriesAt returns how many retries a test with that flake rate needs to pass one nearly always.
func retriesAt(rate float64) int {
	if !(rate > 0) {
		return 0
	}
	// A pass is what is waited for here, so its rate takes the place of a failure's.
	return min(history.RunsToFail(1-min(rate, 0.99), 1-tolerableMiss), mostRetries)
}

// later is stage 2.
func (s *stages) later(ctx context.Context) error {
	for _, shift := range s.Shifts {
		tests := s.unexplained()
		if len(tests) == 0 {
			break
		}
		job := Job{Stage: evidence.StageLater, Scope: s.budget.scope(), Tests: tests, Shift: shift}
		s.sayf("stage 2: running %s with the clock %s ahead", describe(tests), shift)
		err := s.probe(ctx, job)
		if errors.Is(err, errFixedClock) {
			s.sayf("stage 2: %v; waiting %s instead", err, s.Wait)
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(s.Wait):
			}
			job.Shift = 0
			return s.probe(ctx, job)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// elsewhere is stage 3. The other host runs the neighbours too, so that a test
// which its neighbours always break is not taken for a flake.
func (s *stages) elsewhere(ctx context.Context) error {
	if tests := s.unexplained(); len(tests) > 0 && len(s.Elsewhere) > 0 {
		err := s.connect(ctx)
		if err == nil {
			s.sayf("stage 3: running %s on %s", describe(tests), s.remote.name)
			err = s.probe(ctx, Job{Stage: evidence.StageElsewhere, Scope: s.budget.scope(), Tests: tests})
		}
		if ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			s.sayf("stage 3: %v", err)
		}
	}
	for _, test := range s.unexplained() {
		if test.Name == "" {
			continue
		}
		s.sayf("stage 3: running %s alone, with fresh temporary folders; this is not another host", test.Test)
		job := Job{Stage: evidence.StageElsewhere, Scope: Alone, Tests: []evidence.Result{test}}
		if err := s.probe(ctx, job); err != nil {
			return err
		}
	}
	return nil
}

// probe runs a job under changed conditions. These can break tests that are
// sound, so that other failures are told of, and not held against the run.
func (s *stages) probe(ctx context.Context, job Job) error {
	out, err := s.repeat(ctx, job)
	if err != nil {
		return err
	}
	if others := s.addProbe(job, out); len(others) > 0 {
		s.sayf("stage %d: %s failed only under these conditions", job.Stage, describe(others))
	}
	if !slices.ContainsFunc(job.Tests, func(r evidence.Result) bool { return len(out.byTest[r.Test]) > 0 }) {
		s.sayf("stage %d: no result came for %s (exit status %d)", job.Stage, text.Count(len(job.Tests), "test"), out.status)
	}
	return nil
}
