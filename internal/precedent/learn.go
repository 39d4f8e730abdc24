// Package precedent remembers the failures whose label is settled, because a
// person confirmed it or a pass proved it, and finds those most like a new one.
// The engine's own guesses are never precedents.
package precedent

import (
	"context"
	"fmt"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// Confirm stores a person's word on the failure of word.Test in the run word.Run.
// Of word it also takes Label, By, Note and Time. It returns what it stored.
func Confirm(
	ctx context.Context, store history.Store, project string, word evidence.Precedent,
) (evidence.Precedent, error) {
	failures, err := history.FailuresIn(ctx, store, project, word.Run, word.Test)
	if err != nil {
		return word, err
	}
	if len(failures) == 0 {
		return word, fmt.Errorf("a failure of %s in run %q: %w", word.Test, word.Run, evidence.ErrNotFound)
	}
	failure := failures[0]
	failure.Signature = symptom.Sign(failure.Result) // The store may hold an older release's.
	p := newPrecedent(failure.Result, failure.Run, word.Label)
	p.By, p.Note, p.Time = word.By, word.Note, word.Time
	var replaced evidence.Precedent
	err = record.Update(ctx, store, confirmedKey(project, p), func(stored *evidence.Precedent, _ bool) (bool, error) {
		replaced, *stored = *stored, p
		return true, nil
	})
	if err == nil && replaced.By != "" { // The first release kept no words.
		err = keepWord(ctx, store, project, replaced)
	}
	if err != nil {
		return p, err
	}
	return p, keepWord(ctx, store, project, p)
}

func newPrecedent(failure evidence.Result, run *evidence.Run, label evidence.Label) evidence.Precedent {
	return evidence.Precedent{
		Test: failure.Test, Signature: failure.Signature, SignedFrom: signedFrom(failure), Label: label,
		Text: Text(failure, run), Run: run.ID, Commit: run.Commit, Branch: run.Branch, Time: run.Time,
	}
}

// confirmedKey is the same for each word on one failure. Two assertions may give one
// text, and failures with no signature differ only in theirs.
func confirmedKey(project string, p evidence.Precedent) string {
	digest := record.Digest(p.Test.Suite, p.Test.Name, p.Test.Variant, p.Text, p.Signature.Exact)
	return record.Key(record.Confirmed, project, digest)
}

// provedKey has one precedent stand for a way in which a test fails on a branch.
func provedKey(project string, test evidence.Test, signature evidence.Signature, branch string) string {
	digest := record.Digest(test.Suite, test.Name, test.Variant, signature.Exact, branch)
	return record.Key(record.Proved, project, digest)
}

// Learn stores as precedents the failures that a recorded run proves flaky, as [history.ProvedBy] gave them.
func Learn(ctx context.Context, store evidence.Records, run *evidence.Run, proved []history.Failure) error {
	latest := map[string]history.Failure{}
	for _, f := range proved {
		if f.Signature.Exact == "" || symptom.Race(f.Result) {
			continue
		}
		key := provedKey(run.Project, f.Test, f.Signature, f.Run.Branch)
		if old, ok := latest[key]; !ok || old.Run.Time.Before(f.Run.Time) {
			latest[key] = f
		}
	}
	return record.Retry(ctx, func() error { return keepProofs(ctx, store, latest) })
}

// proofRefresh is how much newer a proof must be to replace a stored one, so
// that a common flake is not rewritten by every run.
const proofRefresh = 24 * time.Hour

func keepProofs(ctx context.Context, store evidence.Records, proofs map[string]history.Failure) error {
	var batch []evidence.Record
	for key, f := range proofs {
		stored, version, err := record.Get[evidence.Precedent](ctx, store, key)
		if err != nil {
			return err
		}
		if version != 0 && f.Run.Time.Sub(stored.Time) < proofRefresh {
			continue
		}
		r, err := record.Encode(key, version, newPrecedent(f.Result, f.Run, evidence.Flaky))
		if err != nil {
			return err
		}
		batch = append(batch, r)
	}
	if len(batch) == 0 {
		return nil
	}
	return store.Put(ctx, batch...)
}
