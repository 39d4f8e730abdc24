// Package history is the one reading of a test's past: what counts as a retry, as
// proof of a flake, as a recovery and as steady failure, how often a test flakes,
// and which runs are its own after a rename.
//
// [Cases] reads it for the failures of a run, and leaves an [evidence.Summary] on
// each. Whatever reports on the past asks this package too, so that no two answers disagree.
package history

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// IsMain reports whether branch is the main one, which is main or master unless named.
func IsMain(branch, mainBranch string) bool {
	if mainBranch == "" {
		return branch == "" || branch == "main" || branch == "master"
	}
	return branch == "" || branch == mainBranch
}

// OfMain returns the main branch's trusted runs.
func OfMain(h evidence.History, mainBranch string) evidence.History {
	return keep(h, func(o evidence.Observation) bool { return onMain(o, mainBranch) })
}

func onMain(o evidence.Observation, mainBranch string) bool {
	return !o.Run.Untrusted && IsMain(o.Run.Branch, mainBranch)
}

// outright reports whether the test failed in the run and never passed in it, other
// than as one of several samples: a test that needs four CPUs to fail does so in every run.
func outright(o evidence.Observation) bool {
	return o.Failed() && (!o.Passed() || failedAmongSamples(o))
}

// failedAlike reports whether any attempt failed in a way alike to signature.
func failedAlike(o evidence.Observation, signature evidence.Signature) bool {
	return slices.ContainsFunc(o.Attempts, func(a evidence.Attempt) bool { return a.Signature.Alike(signature) })
}

func ratio(n, of int) float64 { return float64(n) / float64(max(of, 1)) }
