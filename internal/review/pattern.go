package review

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// WithPatterns gives each quarantine that has no pattern that of the failure which it names,
// as a hand-written entry does, or one from before an upgrade. If that failed in several ways,
// there is a copy for each. One whose failure history no longer has is left as it is.
func WithPatterns(
	ctx context.Context, store history.Store, quarantines []route.Quarantine,
) ([]route.Quarantine, error) {
	var all []route.Quarantine
	for _, q := range quarantines {
		if !q.Pattern.IsZero() {
			all = append(all, q)
			continue
		}
		failure, found, err := namedFailure(ctx, store, q)
		if err != nil {
			return nil, err
		}
		if !found {
			all = append(all, q)
			continue
		}
		faults := symptom.Faults(failure)
		named := func(f symptom.Fault) bool { return f.Signature().Exact == q.Signature }
		if at := slices.IndexFunc(faults, named); at >= 0 {
			faults = faults[at : at+1]
		}
		for _, f := range faults {
			q.Pattern = f.SignedPattern()
			all = append(all, q)
		}
	}
	return all, nil
}

// namedFailure looks in the run that the approver saw, and then for the first run with the signature.
func namedFailure(ctx context.Context, store history.Store, q route.Quarantine) (evidence.Result, bool, error) {
	failures, err := history.FailuresIn(ctx, store, q.Project, q.LastSeen.Run, q.Test)
	if err != nil {
		return evidence.Result{}, false, err
	}
	if r, found := pick(failures, q); found {
		return r, true, nil
	}
	query := evidence.HistoryQuery{Project: q.Project, Tests: []evidence.Test{q.Test}, Limit: history.LongWindow}
	histories, err := history.Read(ctx, store, query)
	if err != nil {
		return evidence.Result{}, false, err
	}
	signed := func(a evidence.Attempt) bool { return a.Signature.Exact == q.Signature }
	for _, o := range histories[0] {
		if !o.Run.Untrusted && slices.ContainsFunc(o.Attempts, signed) {
			failures, err = history.FailuresIn(ctx, store, q.Project, o.Run.ID, q.Test)
			r, found := pick(failures, q)
			return r, found, err
		}
	}
	return evidence.Result{}, false, nil
}

// pick returns the failure that has the quarantine's signature or, as signatures can change
// with an upgrade, the one that starts with its message. Run IDs can recur, so it is never any other.
func pick(failures []history.Failure, q route.Quarantine) (evidence.Result, bool) {
	const shortest = 150 // A file keeps 200 bytes of the message.
	start := func(message string) string {
		line := strings.Join(strings.Fields(text.Head(message, 20*shortest)), " ")
		return line[:min(len(line), shortest)]
	}
	var fits []evidence.Result
	for _, f := range failures {
		switch {
		case f.Run.Untrusted, f.Signature.Exact == "":
		case f.Signature.Exact == q.Signature:
			return f.Result, true
		case q.Message != "" && start(cmp.Or(f.Message, f.Stack)) == start(q.Message):
			fits = append(fits, f.Result)
		}
	}
	differs := func(r evidence.Result) bool { return r.Signature != fits[0].Signature }
	if len(fits) == 0 || slices.ContainsFunc(fits, differs) {
		return evidence.Result{}, false
	}
	return fits[0], true
}

// named returns what a proposed quarantine would cover, to look its pattern up.
func named(p route.Proposal) route.Quarantine {
	return route.Quarantine{
		Project: p.Project, Test: p.Test, Signature: p.Signature, Pattern: p.Pattern,
		Message: p.Message, LastSeen: p.LastSeen,
	}
}
