package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/leftover"
)

// This file decides whether a rerun was the same experiment as the one that failed.

// difference is how an attempt differs from a true retry. The zero value is no difference.
type difference struct {
	repeat evidence.Repeat
	// note says so to people, with what would give a true retry.
	note string
	// lasting says that another rerun would differ as well.
	lasting bool
}

// differenceFrom compares a rerun with the executions in which a test failed.
func (o *outcome) differenceFrom(failedIn []*outcome, test evidence.Test) difference {
	if altered := o.alteration(test); altered.repeat != "" {
		return altered
	}
	if o.narrowed {
		return difference{repeat: evidence.Narrowed, lasting: true} // Whoever narrowed it has said why.
	}
	for _, earlier := range failedIn {
		if missing := o.missing(earlier); len(missing) > 0 {
			const note = "The retry left out %s that had run with the failure, such as %s. " +
				"Proof takes a command that runs them all again."
			return difference{
				repeat: evidence.Narrowed,
				note:   fmt.Sprintf(note, text.Count(len(missing), "test"), text.Line(missing[0].String(), 120)),
			}
		}
	}
	return difference{}
}

// probeDifference is for an attempt at stage 2 or 3, apart from what its stage changes on purpose.
// Another clock or host may stop tests anywhere, so only the loss of the test's own suite counts.
func (o *outcome) probeDifference(first *outcome, r evidence.Result) difference {
	if altered := o.alteration(r.Test); altered.repeat != "" && passed(r) {
		return altered
	}
	isNeighbour := func(test evidence.Test) bool { return test.Suite == r.Suite && o.byTest[test] == nil }
	if o.narrowed || passed(r) && slices.ContainsFunc(o.missing(first), isNeighbour) {
		return difference{repeat: evidence.Narrowed}
	}
	return difference{}
}

// alteration tells whether a test's pass came with other files or another seed than its failure.
func (o *outcome) alteration(test evidence.Test) difference {
	files := o.prepared
	if slices.ContainsFunc(o.byTest[test], failed) {
		files = slices.Concat(files, o.preparedWithin)
	}
	if len(files) == 0 {
		return o.reseeded
	}
	names := files.Names()
	if len(names) > 5 {
		names = append(names[:5], text.Count(len(names)-5, "other"))
	}
	const note = "A failed attempt changed %s that the pass may owe to: %s. " +
		"Commit what the tests generate; have them write scratch files outside the checkout, or where git ignores them."
	return difference{
		repeat: evidence.Altered,
		note:   fmt.Sprintf(note, text.Count(len(files), "file"), text.Line(strings.Join(names, ", "), 600)),
		// A first run is followed by a rerun, which shows better what the tests read.
		lasting: o.stage != evidence.StageFirst && slices.ContainsFunc(files, isFixed),
	}
}

func isFixed(f *leftover.File) bool { return !f.Movable }

// missing returns the tests that ran in an earlier execution and not in this one.
func (o *outcome) missing(earlier *outcome) []evidence.Test {
	if missing, known := o.missingOf[earlier]; known {
		return missing
	}
	var missing []evidence.Test
	now, before := o.executed(), earlier.executed()
	for _, test := range earlier.begun {
		if before.has[test] && !now.has[test] && !now.renamed(test, before) {
			missing = append(missing, test)
		}
	}
	o.missingOf[earlier] = missing
	return missing
}

// roster lists the tests that an execution really ran, or took down. Subtests go with their parents.
type roster struct {
	has     map[evidence.Test]bool
	place   map[evidence.Test]int
	bySuite map[string][]evidence.Test
}

func (o *outcome) executed() roster {
	r := roster{map[evidence.Test]bool{}, map[evidence.Test]int{}, map[string][]evidence.Test{}}
	ran := func(res evidence.Result) bool { return res.Outcome != evidence.Skip && !res.Cached }
	for _, test := range o.begun {
		if test.Name != "" && !o.isSubtest(test) && (o.takenDown[test] || slices.ContainsFunc(o.byTest[test], ran)) {
			r.has[test], r.place[test] = true, len(r.bySuite[test.Suite])
			r.bySuite[test.Suite] = append(r.bySuite[test.Suite], test)
		}
	}
	return r
}

func (o *outcome) isSubtest(test evidence.Test) bool {
	for parent, ok := test.Parent(); ok; parent, ok = parent.Parent() {
		if o.byTest[parent] != nil || o.takenDown[parent] {
			return true
		}
	}
	return false
}

// renamed reports whether a new name stands where the test stood, as one does that holds a time or a random value.
func (r roster) renamed(test evidence.Test, before roster) bool {
	suite, place := r.bySuite[test.Suite], before.place[test]
	return place < len(suite) && !before.has[suite[place]]
}

// checkFirst finds what the first run wrote that the framework's own retries can owe their passes to.
func checkFirst(ctx context.Context, first *outcome, watch *leftover.Watch) error {
	watch.NoteCommand(slices.Concat(first.args, first.reports))
	if !first.passedAfterFailing() {
		return nil
	}
	files, err := watch.Find(ctx)
	if err != nil {
		return fmt.Errorf("find the files that the tests wrote: %w", err)
	}
	first.preparedWithin = files.UsedWithin(first.failureText())
	return nil
}

// repeat executes a rerun, and notes in its outcome what was not as in the first run.
func (s *stages) repeat(ctx context.Context, job Job) (out *outcome, err error) {
	job.first = s.first
	if job.isRemote() {
		return s.execute(ctx, job)
	}
	putBack := s.aside.SetAside()
	defer func() { err = errors.Join(err, putBack()) }()
	left, err := s.watch.Find(ctx)
	if err != nil {
		return nil, err
	}
	job.left = left
	if out, err = s.execute(ctx, job); err != nil {
		return nil, err
	}
	said := s.first.failureText() + out.failureText()
	out.prepared = left.Used(said)
	out.reseeded = cmp.Or(out.reordered, seedChange(s.first.seeds, out.seeds))
	if out.passedAfterFailing() {
		now, err := s.watch.Find(ctx)
		if err != nil {
			return nil, err
		}
		out.preparedWithin = now.Without(left).UsedWithin(said)
	}
	return out, nil
}

// markRepeat gives an attempt the mark of a difference. A sample stays one.
func markRepeat(r *evidence.Result, d difference) {
	if r.Repeat != evidence.Sample {
		r.Repeat = cmp.Or(d.repeat, r.Repeat)
	}
}
