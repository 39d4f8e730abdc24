package rerun

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// checkStress refuses, before any test runs, a stress that could find no test to try.
func (h Harness) checkStress(ctx context.Context) error {
	repo, err := git.Open(ctx, h.Options.Dir)
	if err == nil {
		_, err = h.baseOfChange(ctx, repo, "")
	}
	if err != nil {
		return fmt.Errorf("the new tests cannot be told from the old: %w; fetch the main branch's history", err)
	}
	return nil
}

// stressNew runs each test that the change adds or edits alone, repeated, and before its neighbours.
func (q *inquiry) stressNew(ctx context.Context) error {
	b := newBench(q.x, q.result.first, evidence.Test{})
	tests, err := q.newTests(ctx, b.whole)
	if err != nil {
		return err
	}
	for i, test := range tests {
		q.x.sayf("stress %d of %d: %s", i+1, len(tests), test)
		err := q.stress(ctx, b.of(test))
		if err == nil {
			err = q.runBeforeOthers(ctx, b.of(test))
		}
		if err != nil {
			return fmt.Errorf("%w, with %s still to stress", err, text.Count(len(tests)-i, "test"))
		}
	}
	return nil
}

func (q *inquiry) stress(ctx context.Context, b *bench) error {
	found := experiment.Stress(ctx, b, b.subject(q.Now()), quiet)
	if found.Reproduced {
		return q.addIfNew(ctx, b, found)
	}
	return found.Stopped
}

// runBeforeOthers looks for tests that this one breaks. In the usual order they may all have had their turn.
func (q *inquiry) runBeforeOthers(ctx context.Context, b *bench) error {
	const mostVictims = 3
	others := b.subject(q.Now()).Others
	if len(others) == 0 {
		return nil
	}
	sample, err := b.Run(ctx, experiment.Condition{With: others, Leads: true})
	if errors.Is(err, experiment.ErrUnsupported) {
		return nil
	}
	victims := slices.DeleteFunc(sample.Others, func(r evidence.Result) bool {
		return r.Message+r.Stack == "" || slices.ContainsFunc(b.whole.byTest[r.Test], failed)
	})
	for _, failure := range victims[:min(len(victims), mostVictims)] {
		test, _ := symptom.LostTest(&failure)
		victim := b.of(test)
		subject := victim.subject(q.Now())
		subject.AsItFailed = experiment.Condition{With: []evidence.Test{b.test}}
		found := experiment.Order(ctx, victim, subject, quiet)
		if err = found.Stopped; err == nil && found.Cause == evidence.Polluter {
			err = q.addIfNew(ctx, victim, found)
		}
		if err != nil {
			break
		}
	}
	return err
}

// addIfNew keeps a failure under stress, unless it comes without the change too.
func (q *inquiry) addIfNew(ctx context.Context, b *bench, found experiment.Finding) error {
	e, err := q.tryAtBase(ctx, b, found)
	if e.AtBase.Failures > 0 {
		q.x.sayf("stress: %s fails %s, and did so before this change", b.test, found.Repeat)
		return err
	}
	e.Kind, e.Failure = evidence.Stress, &found.Failure
	e.Failure.Stage, e.Failure.Repeat, e.Failure.Report = evidence.StageFirst, "", ""
	q.found = append(q.found, e)
	return err
}

// newTests returns those that passed, and whose source the base does not have.
// Of several with one source, it takes the first.
func (q *inquiry) newTests(ctx context.Context, whole *outcome) (tests []evidence.Test, err error) {
	repo := q.trees.repo
	base, err := q.baseOfChange(ctx, repo, "")
	if err != nil {
		return nil, err
	}
	changes, index, err := changedSource(ctx, repo, base)
	if err != nil {
		return nil, err
	}
	seen, before := map[testsource.Place]bool{}, map[string][]byte{}
	for _, test := range whole.order {
		stands := func(r evidence.Result) bool { return r.Test == test }
		passes := whole.ranToEnd(test) && !slices.ContainsFunc(q.result.Failing, stands)
		if test.Name == "" || whole.isSubtest(test) || !passes {
			continue
		}
		place, found := index.Find(whole.byTest[test][0])
		oldPath, changed := changes[place.File]
		if !found || !changed || seen[place] {
			continue
		}
		if _, read := before[place.File]; !read && oldPath != "" {
			before[place.File], _ = repo.ReadFile(ctx, base, oldPath) // What cannot be read counts as new.
		}
		lines := bytes.SplitAfter(index.Content(place.File), []byte("\n"))
		source := bytes.Join(lines[min(max(place.First-1, 0), len(lines)):min(place.Last, len(lines))], nil)
		seen[place] = place.First > 1 // A test that is not declared by name has the whole file for its place.
		if !bytes.Contains(withoutSpace(before[place.File]), withoutSpace(source)) {
			tests = append(tests, test)
		}
	}
	return tests, context.Cause(ctx)
}

func withoutSpace(source []byte) []byte { return bytes.Join(bytes.Fields(source), nil) }
