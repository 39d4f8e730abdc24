package history

import (
	"github.com/flakewarden/flakewarden/evidence"
)

// Track is one test's fresh history, with what else is known of its failures.
type Track struct {
	Test    evidence.Test
	History evidence.History
	// Labels holds settled labels by run ID. They outrank what history suggests.
	Labels map[string]evidence.Label
}

// Flaked returns the runs in which the test flaked, as opposed to being broken,
// oldest first. It looks back with hindsight, to rank and to measure: it is no verdict.
//
// A failure is a flake if it is proved; if it stood alone, on one of several such
// occasions; or if it is brief and alike to one of those. Untrusted runs count only in the last way.
func (t Track) Flaked(mainBranch string) evidence.History {
	failures := failuresOf(t.History)
	certain := t.certainFlakes(failures, mainBranch)
	known := map[string]bool{}
	for f := range certain {
		known[f.way()] = f.way() != ""
	}
	var flaked evidence.History
	for _, f := range failures {
		if certain[f] || known[f.way()] && f.brief() && t.Labels[f.Run.ID] == "" {
			flaked = append(flaked, f.Observation)
		}
	}
	return flaked
}

// certainFlakes returns the failures that are proved, or that stood alone on one of several occasions.
func (t Track) certainFlakes(failures []*failure, mainBranch string) map[*failure]bool {
	certain := map[*failure]bool{}
	var lone []*failure
	occasions, byWay := map[string]bool{}, map[string]map[string]bool{}
	for _, f := range failures {
		onMain, label := IsMain(f.Run.Branch, mainBranch), t.Labels[f.Run.ID]
		switch {
		case f.Run.Untrusted:
			continue
		case label == evidence.Flaky, label == "" && f.proved:
			certain[f] = true
		case label == "" && f.stoodAlone(onMain):
			lone = append(lone, f)
		default:
			continue
		}
		// Failing and then passing is everyday work on a branch, so each is one occasion.
		occasion := "branch " + f.Run.Branch
		if onMain {
			occasion = "run " + f.Run.ID
		}
		if byWay[f.way()] == nil {
			byWay[f.way()] = map[string]bool{}
		}
		byWay[f.way()][occasion] = true
		if certain[f] || onMain {
			occasions[occasion] = true
		}
	}
	for _, f := range lone {
		if len(byWay[f.way()]) > 1 || IsMain(f.Run.Branch, mainBranch) && len(occasions) > 1 {
			certain[f] = true
		}
	}
	return certain
}

// way is the loose signature of the first failed attempt.
func (f *failure) way() string {
	first, _ := f.Failure()
	return first.Signature.Loose
}

// stoodAlone reports whether the failure came between passes. A branch may never
// run again, so there the next run of any branch will do.
func (f *failure) stoodAlone(onMain bool) bool {
	aloneAmongAll := f.all.ended() && f.all.length == 1
	return f.brief() && f.own.length == 1 && (f.own.ended() || !onMain && aloneAmongAll)
}
