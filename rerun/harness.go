package rerun

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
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
	if h.Options.FlakeRate == nil {
		h.Options.FlakeRate = h.FlakeRate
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
	result, err := Run(ctx, h.Runner, h.Options)
	if err != nil {
		return evidence.Run{}, err
	}
	if n := len(result.Failing); h.MergeBase && n > 0 && n <= h.Options.MaxFailures {
		if err := h.runAtMergeBase(ctx, result.Failing); err != nil {
			h.Options.sayf("no run at the merge base: %v", err)
		}
	}
	run := result.Fill(h.Run)
	run.Experiments, err = h.experiments(ctx, run, result)
	return run, err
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
	test.Variant = strings.Trim(h.Run.Variant+"/"+test.Variant, "/")
	q := evidence.HistoryQuery{Project: h.Run.Project, Tests: []evidence.Test{test}, Limit: history.LongWindow}
	histories, err := history.Read(ctx, h.Engine.Store(), q)
	if err != nil {
		return history.Rate{}, err
	}
	return history.FlakeRate(history.Trusted(histories[0]), h.MainBranch, evidence.Signature{}), nil
}
