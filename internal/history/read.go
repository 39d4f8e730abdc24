package history

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// Store is the part of a flakewarden.Store that history is read from.
type Store interface {
	Histories(ctx context.Context, q evidence.HistoryQuery) ([]evidence.History, error)
	Runs(ctx context.Context, q evidence.RunQuery) iter.Seq2[evidence.Run, error]
	evidence.Records
}

// Read answers the query as the store does, with each test's history under its former
// names joined in, and the passes that no report lists of a suite itself or a hook.
func Read(ctx context.Context, store Store, q evidence.HistoryQuery) ([]evidence.History, error) {
	if len(q.Tests) == 0 {
		return nil, nil
	}
	renames, err := LoadRenames(ctx, store, q.Project)
	if err != nil {
		return nil, fmt.Errorf("read the renamed tests: %w", err)
	}
	histories, err := renames.histories(ctx, store, q)
	if err == nil {
		err = addImpliedPasses(ctx, store, q, histories)
	}
	if err != nil {
		return nil, fmt.Errorf("read the tests' histories: %w", err)
	}
	return histories, nil
}

// Fresh returns the observations that are new evidence. It leaves out those in
// which the test was only skipped or came from a cache, and a copy of an earlier report.
func Fresh(h evidence.History) evidence.History {
	return keep(h, make(uploads, len(h)).isNew)
}

// Trusted is [Fresh] without the runs whose reports anyone could have written.
func Trusted(h evidence.History) evidence.History {
	seen := make(uploads, len(h))
	return keep(h, func(o evidence.Observation) bool { return !o.Run.Untrusted && seen.isNew(o) })
}

// FreshOrFailing is [Fresh], but keeps an outright failure whose report is a copy
// of an earlier one: a steady failure may well write the same bytes each time.
func FreshOrFailing(h evidence.History) evidence.History {
	seen := make(uploads, len(h))
	return keep(h, func(o evidence.Observation) bool { return seen.isNew(o) || outright(o) })
}

// keep returns the observations that are wanted, which it asks about in order, once
// each. It leaves h as it is, and copies it only if one has to go.
func keep(h evidence.History, wanted func(evidence.Observation) bool) evidence.History {
	unwanted := func(o evidence.Observation) bool { return !wanted(o) }
	first := slices.IndexFunc(h, unwanted)
	if first < 0 {
		return slices.Clip(h)
	}
	kept := append(make(evidence.History, 0, len(h)-1), h[:first]...)
	for _, o := range h[first+1:] {
		if wanted(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// uploads holds the reports that were seen so far.
type uploads map[upload]bool

// upload is equal for the copies of one report.
type upload struct{ commit, report string }

// isDated reports whether the report says when its tests ran.
func isDated(report string) bool { return strings.Contains(report, evidence.DatedMark) }

// uploadOf returns false for a report that is not known by its content. One that says
// nothing of when it ran may well be written again, byte for byte, on another commit.
func uploadOf(commit, report string) (upload, bool) {
	if isDated(report) {
		commit = ""
	}
	return upload{commit, report}, strings.HasPrefix(report, evidence.DigestPrefix)
}

// inCopyOf reports whether the observation comes from the same report as the failure, which is of that commit.
func inCopyOf(o evidence.Observation, commit string, failure *evidence.Result) bool {
	own, known := uploadOf(commit, failure.Report)
	return known && slices.ContainsFunc(o.Attempts, func(a evidence.Attempt) bool {
		other, _ := uploadOf(o.Run.Commit, a.Report)
		return other == own
	})
}

func (seen uploads) isNew(o evidence.Observation) bool {
	ran := false
	for _, a := range o.Attempts {
		u, known := uploadOf(o.Run.Commit, a.Report)
		switch {
		case a.Outcome == evidence.Skip, a.Cached:
		case !known:
			ran = true
		case !seen[u]:
			seen[u], ran = true, true
		}
	}
	return ran
}
