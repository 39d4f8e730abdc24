package parse

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// GoFailure is a failed attempt at a Go test, which waits for the end of its process to be explained.
type GoFailure struct {
	*evidence.Result
	Said       string // as [GoSaid] gives it
	Unfinished bool
	Paused     bool // by t.Parallel, and not yet let go on
}

const goNeverEnded = "the test never ended: the process exited or was stopped while it ran"

// ExplainGoProcess gives each failure of one process its message, from what it said,
// the crash if there was one, and what the package said. It disowns the tests that
// the end merely took down, and returns their names.
func ExplainGoProcess(failures []GoFailure, crash, said string) (lost []string) {
	const mostTraces = 10 // Each is copied, and thousands of tests can be paused.
	ending := cmp.Or(crash, Join(goNeverEnded, text.Ends(said, 2<<10)))
	returnGoPanic(failures, crash)
	suspected := goSuspects(failures, crash)
	kept, bystanders := sortOutGo(failures, crash, suspected)
	explainGoFailures(kept, crash, ending, suspected)
	if len(bystanders) == 0 {
		return nil
	}
	for _, f := range bystanders {
		lost = append(lost, f.Name)
	}
	if culprit := goCulprit(kept, suspected); culprit != "" {
		why := culprit + " ended the process" + Losing(len(lost))
		for _, f := range bystanders {
			DisownBystander(f.Result, why)
		}
		return lost
	}
	var account evidence.Result // No test answers for the end, so the package does.
	ExplainGo(&account, ending)
	for i, f := range bystanders {
		if f.Message, f.Stack = account.Message, account.Stack; i >= mostTraces {
			f.Stack = ""
		}
		Disown(f.Result)
	}
	return lost
}

// goCulprit names the top-level test whose failure shows how the process ended, or returns "".
func goCulprit(failures []GoFailure, suspected func(GoFailure) bool) (name string) {
	names := map[string]bool{}
	for _, f := range failures {
		if suspected(f) || GoCrash(f.Said) != "" {
			name, _, _ = strings.Cut(f.Name, "/")
			names[name] = true
		}
	}
	if len(names) > 1 {
		return "one of " + text.Count(len(names), "running test")
	}
	return name
}

// sortOutGo tells the failures that stand from those of bystanders. A parent stands with its subtest.
func sortOutGo(failures []GoFailure, crash string, suspected func(GoFailure) bool) (kept, bystanders []GoFailure) {
	stands := map[string]bool{}
	for i, f := range failures {
		if f.Unfinished && !suspected(f) {
			// The runtime's report is put down to whichever test printed last.
			failures[i].Said = strings.TrimSpace(strings.TrimSuffix(f.Said, crash))
			if !mayHaveFailed(failures[i].Said) {
				continue
			}
		}
		stands[f.Name] = stands[f.Name] || f.Unfinished
		for parent := range GoParents(f.Name) {
			stands[parent] = true
		}
	}
	for _, f := range failures {
		if !f.Unfinished || stands[f.Name] {
			kept = append(kept, f)
		} else {
			bystanders = append(bystanders, f)
		}
	}
	return kept, bystanders
}

var goEntry = regexp.MustCompile(`(?m)^\s*[^\s:]+\.go:\d+:(?: .*)?$`)

// mayHaveFailed reports whether an unfinished test has words of its own. Go prints
// t.Log as it does t.Error, so that only a logger's line is known to be no failure.
func mayHaveFailed(said string) bool {
	isOwn := func(entry string) bool { return !symptom.IsLog(entry) }
	return strings.Contains(said, RaceMarker) || slices.ContainsFunc(goEntry.FindAllString(said, -1), isOwn)
}

func explainGoFailures(failures []GoFailure, crash, ending string, suspected func(GoFailure) bool) {
	parents, holders := map[string]bool{}, map[string]bool{}
	for _, f := range failures {
		for parent := range GoParents(f.Name) {
			parents[parent] = true
		}
		if crash != "" && strings.HasSuffix(f.Said, crash) {
			holders[f.Name] = true
		}
	}
	// A subtest's panic is printed after its parents fail, and so is put down to one of them.
	heir := -1
	isHolder := func(n string) bool { return holders[n] }
	for i, f := range failures {
		if !parents[f.Name] && f.Said == "" && slices.ContainsFunc(slices.Collect(GoParents(f.Name)), isHolder) {
			heir = i
		}
	}
	shared := map[string]*evidence.Result{} // Thousands of tests can share one long text.
	for i, f := range failures {
		own := f.Said
		switch {
		case i == heir:
			own = crash
		case heir >= 0 && holders[f.Name]:
			own = strings.TrimSuffix(own, crash)
		}
		switch {
		case own == "" && parents[f.Name]:
			f.Message, f.Stack = "", ""
		case !f.Unfinished || GoCrash(own) != "":
			ExplainGo(f.Result, own)
		case !suspected(f):
			ExplainGo(f.Result, Join(own, goNeverEnded))
		default:
			if shared[own] == nil {
				shared[own] = f.Result
				ExplainGo(f.Result, Join(own, ending))
			}
			f.Message, f.Stack = shared[own].Message, shared[own].Stack
		}
	}
}
