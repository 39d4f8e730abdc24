package rerun

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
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
	scope  Scope // what "as it ran" takes
	shared bool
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
	if s.shared && s.scope == Suites && len(s.failing()) > 0 {
		s.sayf("the whole command takes over a fifth of the budget, so only the failing suites are repeated: " +
			"a failure that another suite causes can pass")
	}
	for range max(s.Retries, mostRetries) + spareRounds {
		if n := len(s.failing()); n > s.MaxFailures {
			return fmt.Errorf("%d tests fail at once, and the limit is %d", n, s.MaxFailures)
		}
		job, why := s.nextRetry(ctx)
		if why == "" {
			break
		}
		s.sayf("stage 1: %s", why)
		out, err := s.execute(ctx, job)
		if err != nil {
			return err
		}
		s.addRetry(job, out)
	}
	return nil
}

// nextRetry returns the next job of stage 1 and its purpose, which is empty if there is none.
func (s *stages) nextRetry(ctx context.Context) (job Job, why string) {
	job = Job{Stage: evidence.StageRetry, Scope: s.scope}
	var spent []evidence.Result
	for _, failure := range s.failing() {
		if s.tests[failure.Test].retries < s.retriesFor(ctx, failure.Test) {
			job.Tests = append(job.Tests, failure)
		} else {
			spent = append(spent, failure)
		}
	}
	for _, failure := range spent {
		if s.crashed[failure.Suite] && failure.Name != "" {
			job.Skip = append(job.Skip, failure.Test)
		}
	}
	switch {
	case len(job.Tests) > 0:
		why = "running " + describe(job.Tests) + " again"
	case len(s.lost) > 0 && len(job.Skip) > s.skipped:
		why = "running the tests that never ran, without " + describe(spent)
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
	return int(min(math.Ceil(math.Log(tolerableMiss)/math.Log(min(rate, 0.99))-1e-9), mostRetries))
}

// later is stage 2.
func (s *stages) later(ctx context.Context) error {
	for _, shift := range s.Shifts {
		tests := s.unexplained()
		if len(tests) == 0 {
			break
		}
		job := Job{Stage: evidence.StageLater, Scope: s.scope, Tests: tests, Shift: shift}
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

// elsewhere is stage 3. The other host runs the suites whole, so that a test
// which its neighbours always break is not taken for a flake.
func (s *stages) elsewhere(ctx context.Context) error {
	if tests := s.unexplained(); len(tests) > 0 && len(s.Elsewhere) > 0 {
		err := s.connect(ctx)
		if err == nil {
			s.sayf("stage 3: running %s on %s", describe(tests), s.remote.name)
			err = s.probe(ctx, Job{Stage: evidence.StageElsewhere, Scope: s.scope, Tests: tests})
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
	out, err := s.execute(ctx, job)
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
