package flakewarden

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/precedent"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/symptom"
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
// judged. It replaces earlier feedback on the same failure of that test. It
// settles labels only: to stop a failure blocking takes a quarantine.
func (e *Engine) Confirm(ctx context.Context, f Feedback) error {
	switch {
	case !f.Label.Valid():
		return fmt.Errorf("%q is not a label; use real_defect, flaky or environment", f.Label)
	case strings.TrimSpace(f.By) == "" || f.Run == "":
		return errors.New("feedback needs the name of the person who gives it, and the ID of a run")
	}
	for run, err := range e.store.Runs(ctx, evidence.RunQuery{Projects: []string{f.Project}, ID: f.Run, FailedTestsOnly: true}) {
		if err != nil {
			return err
		}
		at := slices.IndexFunc(run.Results, func(r evidence.Result) bool { return r.Test == f.Test && r.Outcome == evidence.Fail })
		if at < 0 {
			break
		}
		p := newPrecedent(run.Results[at], &run, f.Label)
		p.By, p.Note, p.Time = intake.Detail(strings.TrimSpace(f.By)), intake.Detail(f.Note), e.now().UTC()
		key := record.Key(record.Confirmed, f.Project, record.Digest(f.Test.Suite, f.Test.Name, f.Test.Variant, p.Text))
		return record.Update(ctx, e.store, key, func(stored *evidence.Precedent, _ bool) (bool, error) {
			*stored = p
			return true, nil
		})
	}
	return fmt.Errorf("a failure of %s in run %q: %w", f.Test, f.Run, evidence.ErrNotFound)
}

func newPrecedent(failure evidence.Result, run *evidence.Run, label evidence.Label) evidence.Precedent {
	return evidence.Precedent{
		Test: failure.Test, Signature: failure.Signature, Label: label, Text: precedent.Text(failure, run),
		Run: run.ID, Commit: run.Commit, Branch: run.Branch, Time: run.Time,
	}
}

// sameCommitRuns is how many of a commit's latest runs are compared for proof of a flake.
const sameCommitRuns = 20

// learn keeps as precedents the failures that this run proves flaky: its own and
// those of other runs of its commit, where the same test also passed on that commit.
func (e *Engine) learn(ctx context.Context, run *evidence.Run) error {
	if run.Untrusted {
		return nil
	}
	failed := run.Failed()
	own := attemptsOf(run, failed)
	proofs := proofSet{}
	for _, attempts := range own {
		if observe(attempts).Passed() {
			proofs.add(attempts, run)
		}
	}
	if run.Commit != "" {
		if err := e.proveAcrossRuns(ctx, run, failed, own, proofs); err != nil {
			return err
		}
	}
	return e.keepProofs(ctx, proofs)
}

func (e *Engine) proveAcrossRuns(ctx context.Context, run *evidence.Run, failed []evidence.Test, own map[evidence.Test][]evidence.Result, proofs proofSet) error {
	var others []evidence.Run
	var failedThere []evidence.Test
	for other, err := range e.store.Runs(ctx, evidence.RunQuery{Projects: []string{run.Project}, Commit: run.Commit, Limit: sameCommitRuns, FailedTestsOnly: true}) {
		if err != nil {
			return err
		}
		if other.ID != run.ID && !other.Untrusted {
			others, failedThere = append(others, other), append(failedThere, other.Failed()...)
		}
	}
	if len(others) == 0 {
		return nil
	}
	here := attemptsOf(run, failedThere)
	for i := range others {
		for test, attempts := range attemptsOf(&others[i], others[i].Failed()) {
			if observe(here[test]).Passed() {
				proofs.add(attempts, &others[i])
			}
		}
	}
	histories, err := e.histories(ctx, evidence.HistoryQuery{Project: run.Project, Tests: failed, Limit: sameCommitRuns})
	for i, h := range histories {
		if slices.ContainsFunc(h, func(o evidence.Observation) bool { return o.Run.Commit == run.Commit && !o.Run.Untrusted && o.Passed() }) {
			proofs.add(own[failed[i]], run)
		}
	}
	return err
}

func observe(attempts []evidence.Result) evidence.Observation {
	var o evidence.Observation
	for i := range attempts {
		o.Attempts = append(o.Attempts, attempts[i].Attempt())
	}
	return o
}

// proofSet holds the latest proof for each failure of a test on a branch, by its record's key.
type proofSet map[string]proof

type proof struct {
	failure evidence.Result
	run     *evidence.Run
}

func (s proofSet) add(attempts []evidence.Result, run *evidence.Run) {
	for _, r := range attempts {
		if r.Signature.Exact != "" && !symptom.Race(r) {
			key := record.Key(record.Proved, run.Project, record.Digest(r.Suite, r.Name, r.Variant, r.Signature.Exact, run.Branch))
			if old, ok := s[key]; !ok || old.run.Time.Before(run.Time) {
				s[key] = proof{r, run}
			}
		}
	}
}

// proofRefresh is how much newer a proof must be to replace a stored one, so
// that a common flake is not rewritten by every run.
const proofRefresh = 24 * time.Hour

func (e *Engine) keepProofs(ctx context.Context, proofs proofSet) error {
	return record.Retry(ctx, func() error {
		var batch []evidence.Record
		for key, p := range proofs {
			stored, version, err := record.Get[evidence.Precedent](ctx, e.store, key)
			if err != nil {
				return err
			}
			if version != 0 && p.run.Time.Sub(stored.Time) < proofRefresh {
				continue
			}
			r, err := record.Encode(key, version, newPrecedent(p.failure, p.run, evidence.Flaky))
			if err != nil {
				return err
			}
			batch = append(batch, r)
		}
		if len(batch) == 0 {
			return nil
		}
		return e.store.Put(ctx, batch...)
	})
}
