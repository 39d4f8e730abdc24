package rerun

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// Diagnosis is what [Harness.Diagnose] found.
type Diagnosis struct {
	evidence.Test
	evidence.Diagnosis
}

const diagnosisBudget = 5 * time.Minute

// Diagnose looks for what makes a test fail, and for the shortest shell line that does. It
// varies one thing at a time, starting from the test's latest failure on record, and claims a
// cause only if a control shows that the rate differs. The name is the test's, or "SUITE NAME".
//
// What it finds is stored for later verdicts, and none of its runs is. The tests' output is
// not shown. If ctx ends, it returns what is known so far along with the error.
func (h Harness) Diagnose(ctx context.Context, name string) (Diagnosis, error) {
	h, x, err := h.beginExperiments()
	if err != nil {
		return Diagnosis{}, err
	}
	budget := cmp.Or(x.Budget, diagnosisBudget)
	limited, cancel := withBudget(ctx, time.Now().Add(budget-budget/40)) // Stopping the tests takes time too.
	defer cancel()
	b, err := x.benchFor(limited, name)
	if err != nil {
		return Diagnosis{}, err
	}
	last, err := h.lastFailure(ctx, b.test.String())
	if err != nil {
		return Diagnosis{}, err
	}
	subject := b.subject(h.Now())
	if last != nil {
		before, err := h.ranBefore(ctx, last)
		if err != nil {
			return Diagnosis{}, err
		}
		subject.AsItFailed, subject.FailedAt = b.asItFailed(last, before), last.Run.Time
	}

	// The last of the budget is for running the line.
	end, _ := limited.Deadline()
	searching, stop := withBudget(limited, end.Add(-budget/10))
	defer stop()
	found := experiment.Diagnose(searching, b, subject, x.sayf)
	d := Diagnosis{Test: b.test, Diagnosis: b.diagnosis(limited, found)}
	if found.Reproduced && last != nil && history.WayOf(last.Result) != history.WayOf(found.Failure) {
		d.Reasons = append(d.Reasons, fmt.Sprintf("This is not how it last failed, in run %s.", last.Run.ID))
	}
	if err := h.keep(context.WithoutCancel(ctx), d, found); err != nil {
		return d, err
	}
	if ctx.Err() != nil || errors.Is(found.Stopped, errBudget) {
		return d, context.Cause(ctx)
	}
	return d, found.Stopped
}

var errBudget = errors.New("the budget ran out")

func withBudget(ctx context.Context, end time.Time) (context.Context, context.CancelFunc) {
	return context.WithDeadlineCause(ctx, end, errBudget)
}

// beginExperiments is [Harness.begin], with an executor that shows no output of the tests.
func (h Harness) beginExperiments() (Harness, *executor, error) {
	h, err := h.begin()
	if err != nil {
		return h, nil, err
	}
	o := h.Options
	o.Stdout, o.Stderr = io.Discard, io.Discard
	x, err := newExecutor(h.Runner, o)
	return h, x, err
}

// benchFor runs the whole command, to find the test and its neighbours.
func (x *executor) benchFor(ctx context.Context, name string) (*bench, error) {
	x.sayf("running the whole command, to find %s", name)
	whole, err := x.runWhole(ctx)
	if errors.Is(err, errBudget) {
		return nil, fmt.Errorf("%w before the command had run once; give a larger --budget, or fewer tests", err)
	} else if err != nil {
		return nil, err
	}
	test, err := whole.find(name)
	return newBench(x, whole, test), err
}

// asItFailed returns the order of a recorded failure and, if it passed only under another clock, its time.
func (b *bench) asItFailed(last *insight.LastFailure, before []evidence.Test) experiment.Condition {
	c := experiment.Condition{With: b.companions(before), Shuffle: parseSeed(last.Run.Seed)}
	if history.PassedOnlyLater(history.Observe(last.Attempts)) {
		c.At = last.Run.Time
	}
	return c
}

// ranBefore returns the tests that ran before a recorded failure, as their runner names them.
func (h Harness) ranBefore(ctx context.Context, last *insight.LastFailure) (before []evidence.Test, err error) {
	q := evidence.RunQuery{Projects: []string{h.Run.Project}, ID: last.Run.ID}
	for run, err := range h.Engine.Store().Runs(ctx, q) {
		if err != nil {
			return nil, err
		}
		for _, r := range run.Results {
			if r.Test == last.Attempts[0].Test {
				break
			} else if r.Outcome != evidence.Skip && r.Stage == evidence.StageFirst {
				r.Variant = last.Variant
				before = append(before, r.Test)
			}
		}
	}
	return slices.Compact(before), nil
}

// keep stores a diagnosis. One that names a cause gives way only to another that does.
func (h Harness) keep(ctx context.Context, d Diagnosis, found experiment.Finding) error {
	if !d.Reproduced || h.Run.Untrusted {
		return nil
	}
	found.Repeat.With = slices.Clone(found.Repeat.With)
	for i, test := range found.Repeat.With {
		found.Repeat.With[i] = intake.Test(test)
	}
	condition, err := json.Marshal(found.Repeat)
	if err != nil {
		return err
	}
	test, way := storedName(d.Test), history.WayOf(found.Failure)
	err = history.UpdateFindings(ctx, h.Engine.Store(), h.Run.Project, test, h.Now(), func(f *history.Findings) {
		if f.Diagnosis == nil || d.Cause != evidence.Unknown || f.Diagnosis.Cause == evidence.Unknown || f.Failure != way {
			f.Diagnosis, f.Failure, f.Condition, f.Rate = intake.Diagnosis(d.Diagnosis), way, condition, found.Rate
		}
	})
	if err != nil {
		return fmt.Errorf("store the diagnosis: %w", err)
	}
	return nil
}

// storedName returns the name under which a test's findings are kept.
func storedName(test evidence.Test) evidence.Test {
	return intake.Test(evidence.Test{Suite: test.Suite, Name: test.Name})
}

// diagnosis puts a finding into words, with the shortest of its lines that fails.
func (b *bench) diagnosis(ctx context.Context, found experiment.Finding) evidence.Diagnosis {
	d := evidence.Diagnosis{
		Reproduced: found.Reproduced, Cause: found.Cause, Culprits: []string{}, Reasons: []string{found.Reason},
		Fix: usualFix(found.Cause),
	}
	if found.Also != "" {
		d.Reasons = append(d.Reasons, found.Also)
	}
	for _, culprit := range found.Culprits {
		d.Culprits = append(d.Culprits, culprit.String())
	}
	if found.Reproduced {
		d.Command, d.Rate = b.shortestLine(ctx, found)
	}
	if l := b.launched; l != nil && d.Command != "" && l.folder != "." && l.folder != "" {
		d.Command = "(cd " + quote("./"+filepath.ToSlash(l.folder)) + " && " + d.Command + ")"
	}
	if found.Cause != evidence.Unknown && found.Cause != evidence.Always {
		return d
	}
	if found.Stopped != nil {
		d.Reasons = append(d.Reasons, fmt.Sprintf("The experiments did not come to their end: %v.", found.Stopped))
	}
	if found.Missed > 0 {
		d.Reasons = append(d.Reasons, fmt.Sprintf("In %s, it did not run at all.", text.Count(found.Missed, "other run")))
	}
	if len(found.Untried) > 0 {
		untried := strings.ReplaceAll(strings.Join(found.Untried, "; "), ": "+experiment.ErrUnsupported.Error(), "")
		d.Reasons = append(d.Reasons, "Not tried: "+untried+".")
	}
	return d
}

// shortestLine runs each of the finding's lines, and returns the first that fails every time, or else the surest.
func (b *bench) shortestLine(ctx context.Context, found experiment.Finding) (best string, rate float64) {
	var tried []string
	for _, c := range found.Lines {
		r, err := b.recipe(context.WithoutCancel(ctx), c, lineDir)
		r.setClock(c.At)
		line := r.line(c.Processes)
		if err != nil || len(r.args) == 0 || slices.Contains(tried, line) {
			continue
		}
		tried = append(tried, line)
		b.sayf("trying the line: %s", text.Head(line, 100))
		share := found.Seen.Share()
		if t := b.measure(ctx, line, c); t.Runs > 0 {
			share = t.Share()
		} else if c.Plain {
			tried = tried[:len(tried)-1] // Only a run shows that it gives the condition.
			continue
		}
		if best == "" || share > rate {
			best, rate = line, share
		}
		if rate == 1 {
			break
		}
	}
	return best, rate
}

// measure runs a line a few times, while that is quick.
func (b *bench) measure(ctx context.Context, line string, c experiment.Condition) (t evidence.Tally) {
	const most, longest = 5, 4 * time.Second
	if c.Plain { // Some other test of the line may fail, so a report has to show that this one does.
		sample, err := b.Run(ctx, c)
		if err != nil || !sample.Fails() && c.Processes == 0 {
			return t
		} else if b.inBuild {
			t.Add(sample.Fails())
		}
	}
	for start := time.Now(); !b.inBuild && t.Runs < most && (t.Runs == 0 || time.Since(start) < longest); {
		failed, err := b.runLine(ctx, line)
		if err != nil {
			break
		}
		t.Add(failed)
	}
	return t
}

func usualFix(cause evidence.Cause) string {
	switch cause {
	case evidence.Polluter:
		return "Have the culprit put back what it changes, in a clean-up or a fixture, or give this test state of its own."
	case evidence.NeedsSetup:
		return "Move what it needs from the culprit into its own set-up, or into a fixture that both use."
	case evidence.SecondRun:
		return "Have it clean up what it leaves, or start from fresh state: globals, registries, caches and files."
	case evidence.Unordered:
		return "Sort before comparing, or compare without regard to order."
	case evidence.Random:
		return "Find the values that fail, and mend the code or the assertion. Then fix the seed, or log it."
	case evidence.TimeZone:
		return "Name the zone wherever a time is made or formatted, in the code and in the test."
	case evidence.Clock:
		return "Give the code a clock that the test sets. If it is wrong at such a time, that is a bug in the code."
	case evidence.Load:
		return "Wait for the event itself, and not for a time in which it usually comes."
	case evidence.Always:
		return "It is no flake here. Read its error: the code is wrong, or this machine lacks what it needs."
	}
	return ""
}
