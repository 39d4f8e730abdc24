package report

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// loneRetry finds the retry in a fresh process that left no test out, and so is a true one.
// Gradle writes a report for each class, so that the reader of one cannot know that there were no others.
type loneRetry struct {
	found       bool
	index       int  // of the narrowed attempt, among those of all reports
	likeGradles bool // its report is as Gradle wrote it, and so its neighbours' would be
	// These count the reports in which a test ran: all, and those that may be of the same JVM.
	reports, ofGradle int
}

// add takes a report whose attempts start at offset.
func (l *loneRetry) add(results []evidence.Result, offset int, isJUnit, likeGradles bool) {
	if !slices.ContainsFunc(results, ran) {
		return
	}
	index, alone := 0, false
	if isJUnit {
		index, alone = retriedAlone(results)
	}
	if alone {
		l.found, l.index, l.likeGradles = true, offset+index, likeGradles
	}
	if l.reports++; alone || likeGradles {
		l.ofGradle++
	}
}

// mark makes the retry a true one, unless another report holds a neighbour.
func (l *loneRetry) mark(run *evidence.Run) {
	if l.found && (l.reports == 1 || l.likeGradles && l.ofGradle == 1) {
		run.Results = slices.Clone(run.Results) // A report that is added later may yet hold one.
		run.Results[l.index].Repeat = ""
	}
}

// retriedAlone returns the narrowed attempt of a report whose retry left nothing of
// it out: it has one test, or one class whose set-up was retried.
func retriedAlone(results []evidence.Result) (index int, alone bool) {
	isNarrowed := func(res evidence.Result) bool { return res.Repeat == evidence.Narrowed }
	index = slices.IndexFunc(results, isNarrowed)
	if index < 0 || slices.ContainsFunc(results[index+1:], isNarrowed) {
		return 0, false
	}
	retried := results[index].Test
	leftOut := func(res evidence.Result) bool {
		return ran(res) && res.Test != retried && (retried.Name != "" || res.Suite != retried.Suite)
	}
	return index, !slices.ContainsFunc(results, leftOut)
}

func ran(res evidence.Result) bool { return res.Outcome != evidence.Skip }
