package history

import (
	"context"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// Onset is how a test's failures began on the main branch.
type Onset struct {
	// First is the first run in which it failed there, or nil.
	First *evidence.RunInfo
	// Point has no After if it never began to fail more often.
	Point ChangePoint
	// At is the first run of the commit at that point, Before the run before it, and Earliest the
	// first after which the harm may have been done. They are nil if no commit came between.
	Earliest, Before, At *evidence.RunInfo
}

// OnsetOf finds it in a test's history.
func OnsetOf(h evidence.History, mainBranch string) Onset {
	var onset Onset
	main := OfMain(h, mainBranch)
	if i := slices.IndexFunc(main, evidence.Observation.Failed); i >= 0 {
		onset.First = main[i].Run
	}
	var found bool
	if onset.Point, found = FindChangePoint(main); found {
		onset.locate(main)
	}
	return onset
}

// Onset returns all of it but the runs before the change point, which [Onset.ReadLead] adds.
func (p Past) Onset(mainBranch string) Onset {
	var onset Onset
	failures := func(yield func(int, evidence.Observation) bool) {
		for _, k := range p.Kept {
			if k.Failed() && onMain(k.Observation, mainBranch) && !yield(k.MainPlace, k.Observation) {
				return
			}
		}
	}
	for _, o := range failures {
		onset.First = o.Run
		break
	}
	onset.Point, _ = findChangePoint(p.MainRuns, failures)
	return onset
}

// ReadLead completes the onset of a [Past], reading back from its change point as far as that takes.
func (o *Onset) ReadLead(
	ctx context.Context, store Store, project string, test evidence.Test, mainBranch string,
) error {
	if o.Point.After == nil {
		return nil
	}
	q := evidence.HistoryQuery{Project: project, Tests: []evidence.Test{test}, Until: o.Point.After.Time}
	for q.Limit = 32; ; q.Limit *= 4 {
		histories, err := Read(ctx, store, q)
		if err != nil {
			return err
		}
		if o.locate(OfMain(Fresh(histories[0]), mainBranch)) || len(histories[0]) < q.Limit {
			return nil
		}
	}
}

// locate sets the runs before the change point, and reports whether main reaches back past them all.
func (o *Onset) locate(main evidence.History) bool {
	after := o.Point.After
	at := slices.IndexFunc(main, func(o evidence.Observation) bool { return o.Run.ID == after.ID })
	if at <= 0 {
		return false
	}
	o.Point.Before = main[at-1].Run
	for at > 0 && after.Commit != "" && main[at-1].Run.Commit == after.Commit {
		at--
	}
	if at == 0 {
		return false
	}
	// A test that fails one run in n may well pass 2n more times after the commit that harmed it.
	earliest := at - 1 - int(2*(1-o.Point.RateAfter)/o.Point.RateAfter)
	o.Earliest, o.Before, o.At = main[max(earliest, 0)].Run, main[at-1].Run, main[at].Run
	return earliest > 0
}
