package rerun

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// inquiry makes the experiments that tell whether a run's failures are the change's doing.
type inquiry struct {
	Harness
	x      *executor
	run    evidence.Run
	result Result
	trees  *workTrees
	found  []evidence.Experiment
}

// experiments returns what they show, within what is left of the budget. What cannot be tried is only told of.
func (h Harness) experiments(ctx context.Context, run evidence.Run, result Result) ([]evidence.Experiment, error) {
	if run.Counts().Failed == 0 && !h.StressNew {
		return nil, nil
	}
	_, x, err := h.beginExperiments()
	if err != nil {
		return nil, err
	}
	trees, err := openTrees(ctx, x.Dir)
	if err != nil {
		return nil, context.Cause(ctx) // Without git there is no base.
	}
	defer trees.remove()
	limited, cancel := withBudget(ctx, result.end)
	defer cancel()
	q := &inquiry{Harness: h, x: x, run: run, result: result, trees: trees}

	steps := []func(context.Context) error{q.tryOrders, q.compareRates}
	if len(result.Failing) > h.Options.MaxFailures {
		steps = nil
	} else if h.StressNew {
		steps = append(steps, q.stressNew)
	}
	for _, step := range steps {
		if err := step(limited); err != nil && ctx.Err() == nil {
			x.sayf("experiments stopped: %v", err)
		}
	}
	return q.found, context.Cause(ctx)
}

// quiet is for the steps of a search, which are too many to tell of in a build's log.
func quiet(string, ...any) {}

// tryOrders looks for the culprit of each failure that stands under a random order, and tries the two at the base.
func (q *inquiry) tryOrders(ctx context.Context) error {
	if q.result.first.shuffle == "" {
		return nil
	}
	for _, failure := range q.result.Failing {
		b := newBench(q.x, q.result.first, failure.Test)
		subject := b.subject(q.Now())
		if len(subject.Others) == 0 || !subject.Whole.Fails() || symptom.Race(failure) {
			continue
		}
		q.x.sayf("experiment: does the random order fail %s?", failure.Test)
		subject.AsItFailed = experiment.Condition{With: subject.Before, Shuffle: subject.Shuffle}
		found := experiment.Order(ctx, b, subject, quiet)
		if found.Stopped != nil {
			return found.Stopped
		}
		// With a few tests left, a second polluter or another fault may fail it otherwise than the run did.
		if len(found.Culprits) == 0 || history.WayOf(found.Failure) != history.WayOf(failure) {
			continue
		}
		e, err := q.tryAtBase(ctx, b, found)
		e.Kind = evidence.OrderAtBase
		q.found = append(q.found, e)
		if err == nil && e.AtBase.Failures > 0 {
			err = q.keep(ctx, Diagnosis{Test: e.Test, Diagnosis: *e.Diagnosis}, found)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// tryAtBase runs a finding's condition without the change, until it fails alike or would nearly surely have.
func (q *inquiry) tryAtBase(ctx context.Context, b *bench, found experiment.Finding) (evidence.Experiment, error) {
	const mostRuns = 20
	silent := *b
	silent.Progress, silent.inBuild = nil, true
	e := evidence.Experiment{Test: b.test, Here: found.Seen, Diagnosis: new(silent.diagnosis(ctx, found))}
	base, err := q.baseOfChange(ctx, q.trees.repo, "")
	if err != nil {
		return e, err
	}
	there, err := q.trees.bench(ctx, b, base)
	if err != nil {
		return e, err
	}
	e.Base = base
	for range min(history.PassesNeeded(found.Rate), mostRuns) {
		sample, err := there.Run(ctx, found.Repeat)
		if err != nil || !sample.Ran() {
			return e, err
		}
		e.AtBase.Add(sample.FailsAs(history.WayOf(found.Failure)))
		if e.AtBase.Failures > 0 {
			break
		}
	}
	return e, nil
}

// compareRates is for each steady test that failed in a new way, and passed on retry.
func (q *inquiry) compareRates(ctx context.Context) error {
	tests := q.run.Failed()
	if len(tests) == len(q.result.Failing) {
		return nil
	}
	copied := q.run
	copied.Results = slices.Clone(copied.Results)
	copied, err := q.named(ctx, copied)
	if err != nil {
		return err
	}
	cases, err := q.Engine.Cases(ctx, copied)
	if err != nil || len(cases) != len(tests) {
		return err
	}
	for i, c := range cases {
		follows := c.Failure().Message+c.Failure().Stack == ""
		if !history.NewlyUnsteady(c) || follows || c.Test.Name == "" || symptom.Race(c.Failure()) {
			continue
		}
		lastTested := ""
		if c.Summary.LastMainPass != nil {
			lastTested = c.Summary.LastMainPass.Commit
		}
		attempts := history.Attempts(&q.run, tests[i:i+1])[tests[i]]
		err := q.compareRate(ctx, attempts[slices.IndexFunc(attempts, failed)], lastTested)
		if errors.Is(err, experiment.ErrAbsent) || errors.Is(err, experiment.ErrUntestable) {
			q.x.sayf("experiment: no rate of %s at the base: %v", tests[i], err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// fewestToCompare is how many runs it takes at the least to show that two rates differ.
const fewestToCompare = 9

func (q *inquiry) compareRate(ctx context.Context, failure evidence.Result, lastTested string) error {
	b := newBench(q.x, q.result.first, failure.Test)
	base, err := q.baseOfChange(ctx, q.trees.repo, lastTested)
	if err != nil {
		return err
	}
	if reaches, err := q.canReach(ctx, b, base); err != nil || !reaches {
		return err
	}
	q.x.sayf("experiment: %s has never failed so; comparing its rate with that at %s", b.test, text.ShortCommit(base))
	way := history.WayOf(failure)
	c, err := b.conditionToCompare(ctx, way)
	if err != nil {
		return err
	}
	took := time.Duration(0)
	if c.Whole {
		took = b.whole.took
	}
	var there *bench
	e := evidence.Experiment{Test: b.test, Kind: evidence.RateAtBase, Base: base}
	e.Here, e.AtBase, err = experiment.CompareRates(ctx,
		func(ctx context.Context) (bool, error) {
			if time.Until(q.result.end) < fewestToCompare*took {
				return false, fmt.Errorf("the budget has no room to compare the rates of %s", b.test)
			}
			sample, err := b.Run(ctx, c)
			took = sample.Took
			return sample.FailsAs(way), err
		},
		func(ctx context.Context) (failed bool, err error) {
			if there == nil {
				if there, err = q.trees.bench(ctx, b, base); err != nil {
					return false, err
				}
			}
			return there.flakes(ctx, c, way)
		})
	if e.Here.Runs > 0 {
		q.found = append(q.found, e)
	}
	return err
}

// conditionToCompare runs the test after those that came before it in its suite. A failure that
// shows only in many repeats is given so many in each run that about half of the runs fail.
func (b *bench) conditionToCompare(ctx context.Context, way string) (experiment.Condition, error) {
	const probe, rare, slowest = 100, 0.25, 0.1
	if _, ok := b.runner.(lab); !ok {
		return experiment.Condition{Whole: true}, nil
	}
	subject := b.subject(time.Time{})
	isFar := func(t evidence.Test) bool { return t.Suite != b.test.Suite }
	asItRan := experiment.Condition{With: slices.DeleteFunc(subject.Before, isFar), Shuffle: subject.Shuffle}
	if attempts := b.whole.byTest[b.test]; len(attempts) == 0 || attempts[0].Seconds > slowest {
		return asItRan, nil
	}
	sample, err := b.Run(ctx, experiment.Condition{Times: probe})
	if errors.Is(err, experiment.ErrUnsupported) {
		return asItRan, nil
	}
	if rate := sample.Attempts().Share(); rate < rare && sample.FailsAs(way) {
		return experiment.Condition{Times: history.RunsToFail(rate, 0.7)}, nil
	}
	return asItRan, err
}

// canReach reports whether anything has changed since the base that the test may depend on.
func (q *inquiry) canReach(ctx context.Context, b *bench, base string) (bool, error) {
	changes, err := changesSince(ctx, q.trees.repo, base)
	if err != nil {
		return false, err
	}
	var code []string
	for file, before := range changes {
		for _, name := range []string{file, before} {
			if name != "" && !symptom.IsProse(name) {
				code = append(code, filepath.Join(q.trees.repo.Root(), name))
			}
		}
	}
	if g, isGo := b.runner.(*goTest); isGo && len(code) > 0 {
		return g.canReach(ctx, b, code), nil
	}
	return len(code) > 0, nil
}
