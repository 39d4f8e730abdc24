package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Digest covers what a person answers with a correction: the failure, its label, and anyone's word on it so far.
func (f failure) Digest() string {
	verdict, word := cmp.Or(f.Verdict, &evidence.Verdict{}), cmp.Or(f.Correction, &evidence.Precedent{})
	return record.Digest(f.Signature, f.Message, string(verdict.Label), string(word.Label), word.By, word.Note)
}

// correct confirms or corrects a verdict, as the command "confirm" does.
func (d *Dashboard) correct(r *request, _ *address) error {
	form, by := r.PostForm, r.visitor.Name
	label := evidence.Label(form.Get("label"))
	if !label.Valid() {
		return refuse(http.StatusBadRequest, "Choose what the failure really was: a real defect, flaky, or the environment.")
	}
	project, err := d.project(form.Get("project"))
	if err != nil {
		return err
	}
	// The form names the test by its address, since a browser would rewrite line ends in a field.
	test, _ := d.ownAddress(form.Get("test"))
	f, ranAs, err := d.findFailure(r.Context(), project, form.Get("run"), namedTest(test.query))
	if err != nil {
		return err
	}
	repeated := f.Correction != nil && f.Correction.By == by && f.Correction.Label == label
	if f.Digest() != form.Get("digest") && !repeated {
		return f.conflict()
	}
	// Saying the same again replaces the word with itself.
	return d.engine.Confirm(r.Context(), flakewarden.Feedback{
		Project: project, Run: f.Run, Test: ranAs, Label: label, By: by, Note: form.Get("why"),
	})
}

// findFailure takes the test's present name, and also returns the one that it ran as.
func (d *Dashboard) findFailure(
	ctx context.Context, project, runID string, test evidence.Test,
) (_ failure, ranAs evidence.Test, _ error) {
	run, err := d.findRun(ctx, evidence.RunQuery{Projects: []string{project}, ID: runID, FailedTestsOnly: true})
	if err != nil {
		return failure{}, ranAs, err
	}
	renames, err := history.LoadRenames(ctx, d.engine.Store(), project)
	if err != nil {
		return failure{}, ranAs, err
	}
	failed := run.Failed()
	i := slices.IndexFunc(failed, func(t evidence.Test) bool { return renames.Current(t, run.Time) == test })
	if i < 0 {
		return failure{}, ranAs, evidence.ErrNotFound
	}
	found, err := insight.FailuresOf(ctx, d.engine.Store(), &run, failed[i:i+1], d.asking(nil))
	if err != nil {
		return failure{}, ranAs, err
	}
	return failure{Project: project, Test: test, Event: found[0].Event}, failed[i], nil
}

// conflict says what has become of a failure that is not as it was shown.
func (f failure) conflict() error {
	c := change{
		Project: f.Project, Test: f.Test, What: "The failure or its verdict has changed, as when more of the run came in",
		Link: failureHref(f.Project, f.Run, f.Test),
	}
	if word := f.Correction; word != nil {
		c.What = fmt.Sprintf("The failure was labelled “%s”", words(word.Label))
		c.By, c.At, c.Why = word.By, word.Time, word.Note
	}
	return conflict(c)
}
