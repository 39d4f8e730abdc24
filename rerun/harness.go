package rerun

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/service"
)

// Harness runs tests for an engine. It learns from the engine's history how often
// to repeat them, and records there what its experiments show.
type Harness struct {
	// Engine and Runner are required.
	Engine *flakewarden.Engine
	Runner Runner
	// Run describes the run that is about to happen: its project, commit, variant and
	// the like. Without an ID each call is a new run, even if its report turns out the
	// same as the last.
	Run evidence.Run
	// Options are those of every execution. If FlakeRate is nil, it is [Harness.FlakeRate].
	Options Options

	// MainBranch is the project's main branch. The default is main or master.
	MainBranch string
	// MergeBase makes [Harness.Gather] try what still fails at the merge base too.
	MergeBase bool
	// StressNew makes it repeat the tests that the change adds or edits, and run them alone and before the others.
	StressNew bool
	// Now is the clock. The default is [time.Now].
	Now func() time.Time

	// cell is the part of the run's matrix that a launcher has its runner in, such as one of tox's environments.
	cell string
}

// begin returns the harness of one call, with its defaults and its run's ID.
func (h Harness) begin() (Harness, error) {
	if h.Engine == nil || h.Runner == nil {
		return h, errors.New("a harness needs an engine and a runner")
	}
	h.Run.ID = cmp.Or(h.Run.ID, "local-"+strings.ToLower(rand.Text()[:12]))
	if h.Now == nil {
		h.Now = time.Now
	}
	h.Options.AllowEmpty = h.Options.AllowEmpty || h.Run.AllowEmpty
	h.Options.version, h.Options.changed = h.Run.Commit, h.Run.ChangedFiles
	var err error
	h.Options, err = h.Options.withDefaults()
	return h, err
}

// Gather is [Run], and returns the described run with every attempt, for the engine to triage.
//
// With MergeBase it then runs the tests that still fail once where the change left the main
// branch, in a scratch work tree, and records that as a run of the main branch. The triage can
// then tell whether this change broke them. If that cannot be done, [Options.Progress] hears why.
//
// Two kinds of failure get an experiment, in a git checkout and within the budget: one under a
// random order, and a steady test's new one that passed on retry. See [evidence.Experiment].
//
// For a command that only starts runners, as [Choose] has it, the run is that of them all. The
// command itself is run once. If it succeeds and starts none, the error wraps [ErrNoRunner].
func (h Harness) Gather(ctx context.Context) (evidence.Run, error) {
	h, err := h.begin()
	if err != nil {
		return evidence.Run{}, err
	}
	if h.StressNew {
		if err := h.checkStress(ctx); err != nil {
			return evidence.Run{}, err
		}
	}
	if l, isLauncher := h.Runner.(launcherCommand); isLauncher {
		return h.gatherBehind(ctx, l)
	}
	run, _, err := h.gather(ctx)
	return run, err
}

// gather is for one runner. It also returns the exit status of its first run.
func (h Harness) gather(ctx context.Context) (run evidence.Run, status int, err error) {
	if h.Options.FlakeRate == nil {
		h.Options.FlakeRate = h.FlakeRate
	}
	result, err := Run(ctx, h.Runner, h.Options)
	if err != nil {
		return run, 0, err
	}
	if n := len(result.Failing); h.MergeBase && n > 0 && n <= h.Options.MaxFailures {
		if err := h.runAtMergeBase(ctx, result.Failing); err != nil {
			h.Options.sayf("no run at the merge base: %v", err)
		}
	}
	run = result.Fill(h.Run)
	if run.Experiments, err = h.experiments(ctx, run, result); err != nil {
		return run, 0, err
	}
	run, err = h.named(ctx, run)
	return run, result.Status, err
}

// named returns the run with its tests under the variants of their service and cell. It changes the results in place.
func (h Harness) named(ctx context.Context, run evidence.Run) (evidence.Run, error) {
	intake.EditTests(&run, func(t *evidence.Test, _ string) { t.Variant = intake.JoinVariants(h.cell, t.Variant) })
	own := service.Of(h.Options.Dir)
	return service.Name(ctx, h.Engine.Store(), run, func(string) string { return own }, h.Now())
}

// part returns what [Harness.named] puts in front of a test's own variant.
func (h Harness) part(ctx context.Context) (string, error) {
	variant, err := service.Variant(ctx, h.Engine.Store(), h.Run.Project, service.Of(h.Options.Dir))
	return intake.JoinVariants(variant, h.cell), err
}

// lastFailure returns the latest on record of the harness's test of that name, or nil.
func (h Harness) lastFailure(ctx context.Context, name string) (*insight.LastFailure, error) {
	part, err := h.part(ctx)
	if err != nil {
		return nil, err
	}
	return insight.FindLastFailure(ctx, h.Engine.Store(), h.Run.Project, h.Run.Variant, part, name)
}

// FlakeRate returns the share of the test's recorded runs in which it is proved to have
// flaked. It fits [Options.FlakeRate]. A store that fails gives zero, and says so at the triage.
func (h Harness) FlakeRate(ctx context.Context, test evidence.Test) float64 {
	if h.Engine == nil {
		return 0
	}
	rate, _ := h.recordedRate(ctx, test)
	return rate.ProvedShare()
}

// recordedRate takes the test as its runner names it, without the run's variant.
func (h Harness) recordedRate(ctx context.Context, test evidence.Test) (history.Rate, error) {
	part, err := h.part(ctx)
	if err != nil {
		return history.Rate{}, err
	}
	test.Variant = intake.JoinVariants(h.Run.Variant, intake.JoinVariants(part, test.Variant))
	q := evidence.HistoryQuery{Project: h.Run.Project, Tests: []evidence.Test{test}, Limit: history.LongWindow}
	histories, err := history.Read(ctx, h.Engine.Store(), q)
	if err != nil {
		return history.Rate{}, err
	}
	return history.FlakeRate(history.Trusted(histories[0]), h.MainBranch, evidence.Signature{}), nil
}
