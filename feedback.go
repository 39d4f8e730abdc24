package flakewarden

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/review"
	"github.com/flakewarden/flakewarden/route"
)

// Feedback is a person's word on one failure, which confirms or corrects its verdict.
type Feedback struct {
	Project string
	// Run is the ID of a recorded run in which Test failed.
	Run   string
	Test  evidence.Test
	Label evidence.Label
	// By names the person.
	By   string
	Note string
}

// Confirm keeps the feedback as a precedent, by which similar failures are then
// judged. It replaces earlier feedback on the same failure of that test. It never
// turns a failure green: that takes a quarantine. A real defect blocks from then
// on, and its quarantine is withdrawn.
func (e *Engine) Confirm(ctx context.Context, f Feedback) error {
	by := strings.TrimSpace(f.By)
	switch {
	case !f.Label.Valid():
		return fmt.Errorf("%q is not a label; use real_defect, flaky or environment", f.Label)
	case by == "" || f.Run == "":
		return errors.New("feedback needs the name of the person who gives it, and the ID of a run")
	}
	word, err := precedent.Confirm(ctx, e.store, f.Project, evidence.Precedent{
		Run: f.Run, Test: f.Test, Label: f.Label,
		By: intake.Detail(by), Note: intake.Detail(f.Note), Time: e.now().UTC(),
	})
	if err != nil {
		return err
	}
	if f.Label == evidence.RealDefect {
		err = e.coordinator().EndQuarantines(ctx, f.Project, word)
	}
	return errors.Join(err, history.NoteChange(ctx, e.store, record.Key(f.Project), history.NoRun()))
}

// QuarantineRequest is a person's wish to quarantine a failure that nothing has proposed.
type QuarantineRequest struct {
	Project string
	Test    evidence.Test
	// Run is the ID of a recorded run in which Test failed. The default is the latest.
	Run string
	// Days is a fixed term. The default is the router's.
	Days int
	// By names the person, and Why is for the audit trail.
	By, Why string
}

// Quarantine approves a quarantine of each way in which the test failed in that run, and returns
// them. It refuses what could not be proposed either, such as a race or a confirmed defect.
func (e *Engine) Quarantine(ctx context.Context, r QuarantineRequest) ([]route.Proposal, error) {
	return e.coordinator().Grant(ctx, review.Request(r))
}

// Quarantines returns those that are in force for the project: the approved ones, and those of [WithQuarantines].
func (e *Engine) Quarantines(ctx context.Context, project string) ([]route.Quarantine, error) {
	return e.coordinator().InForce(ctx, project)
}

// ProposeRelease asks a person to end the test's quarantines. The reason says what shows it to
// be fixed. If the test has none, the error wraps [evidence.ErrNotFound].
func (e *Engine) ProposeRelease(
	ctx context.Context, project string, test evidence.Test, reason string,
) (route.Proposal, error) {
	return e.coordinator().ProposeRelease(ctx, project, test, reason)
}

// Queue returns the stored queue of proposals.
func (e *Engine) Queue() *route.Queue { return route.NewQueue(e.store, route.Options{Now: e.now}) }

func (e *Engine) coordinator() *review.Coordinator {
	return &review.Coordinator{
		Store: e.store, Queue: e.Queue(), Review: e.askReviewer, Filed: e.quarantines,
		RouteRecovery: e.routeRecovery, Never: e.neverQuarantine, MainBranch: e.mainBranch, Now: e.now, Logger: e.logger,
	}
}

// Rename gives the test to the history that from has so far, for every variant
// and subtest. If both names are empty, it does so for every test of the suite.
// Stored runs keep the names that they had, and a quarantine is not carried over:
// it needs a new approval.
func (e *Engine) Rename(ctx context.Context, project string, from, to evidence.Test) error {
	return history.AddRename(ctx, e.store, project, e.rename(from, to))
}

// UndoRename takes back a [Engine.Rename]. If there was none, the error wraps [evidence.ErrNotFound].
func (e *Engine) UndoRename(ctx context.Context, project string, from, to evidence.Test) error {
	return history.RemoveRename(ctx, e.store, project, e.rename(from, to))
}

func (e *Engine) rename(from, to evidence.Test) history.Rename {
	return history.Rename{From: from, To: intake.Test(to), Time: e.now().UTC()}
}
