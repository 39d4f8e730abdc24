package history

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// A stand-in is what a report lists for a failure that is no test's: a suite itself, or a hook. It is
// listed only when it fails, so its passes are those of a witness, a test that runs only if it holds.

const (
	// mostStandIns bounds a project's list. The oldest goes first, until it fails again.
	mostStandIns = 100
	// mostWitnesses lets a stand-in outlast the tests that are renamed or left out now and then.
	mostWitnesses = 3
	// witnessRuns is how many earlier runs are searched for a new stand-in's witness.
	witnessRuns = 3
)

var (
	// mochaHook is how Mocha and Cypress name a failed hook, with the title of the test that it ran for.
	mochaHook  = regexp.MustCompile(`^(.*?)"(?:before|after) (?:all|each)" hook(?:.*? for "(.*)"$)?`)
	testNGHook = regexp.MustCompile(`^@(?:Before|After)(?:Suite|Test|Groups|Class|Method)\b`)
)

// inBlock follows a block's name in the names of its tests. Vitest lists a failed hook as its block.
const inBlock = " > "

// IsHook reports whether the name is one that a report gives to a failed hook.
func IsHook(name string) bool {
	return strings.Contains(name, `" hook`) && mochaHook.MatchString(name) ||
		strings.HasPrefix(name, "@") && testNGHook.MatchString(name)
}

// namedAsStandIn is true of every stand-in but a block.
func namedAsStandIn(t evidence.Test) bool { return t.Name == "" || IsHook(t.Name) || IsHook(t.Suite) }

// failedStandIns returns the run's, unless they are among so many failures that they would push others off the list.
func failedStandIns(run *evidence.Run) []evidence.Test {
	failed := run.Failed()
	if len(failed) > crowd {
		return nil
	}
	return slices.DeleteFunc(failed, func(t evidence.Test) bool {
		prefix := t.Name + inBlock
		within := func(r evidence.Result) bool { return r.Suite == t.Suite && strings.HasPrefix(r.Name, prefix) }
		return !namedAsStandIn(t) && !slices.ContainsFunc(run.Results, within)
	})
}

// witnessOf returns the test for whether another test depends on the stand-in.
func witnessOf(standIn evidence.Test) func(evidence.Test) bool {
	named := between("", "")
	inSuite := func(suite string) bool { // A module holds its classes, and a block those within it.
		rest, found := strings.CutPrefix(suite, standIn.Suite)
		return found && (rest == "" || rest[0] == '.' || rest[0] == ' ' && standIn.Name != "")
	}
	if m := mochaHook.FindStringSubmatch(standIn.Suite); m != nil {
		inSuite = between(m[1], m[2])
	} else if strings.HasSuffix(standIn.Name, `in "{root}"`) {
		inSuite = between("", "")
	}
	if m := mochaHook.FindStringSubmatch(standIn.Name); m != nil {
		named = between(m[1], m[2])
	} else if !namedAsStandIn(standIn) {
		named = between(standIn.Name+inBlock, "")
	}
	return func(t evidence.Test) bool {
		return t.Variant == standIn.Variant && inSuite(t.Suite) && named(t.Name) && !namedAsStandIn(t)
	}
}

// between allows for the blocks that lie between a hook's own and its test.
func between(block, title string) func(string) bool {
	return func(s string) bool { return strings.HasPrefix(s, block) && strings.HasSuffix(s, title) }
}

// standIns is a project's list. Like the list of failing tests, it can be made again from the runs.
type standIns struct {
	List []standIn `json:"list"`
}

type standIn struct {
	evidence.Test
	// Witnesses are oldest first.
	Witnesses []evidence.Test `json:"witnesses,omitempty"`
}

// findWitness adds one from the run, and reports whether there was one.
func (s *standIn) findWitness(run *evidence.Run) bool {
	isWitness := witnessOf(s.Test)
	for i := len(run.Results) - 1; i >= 0; i-- { // The last to run has come through most.
		if r := &run.Results[i]; r.Outcome == evidence.Pass && isWitness(r.Test) {
			s.Witnesses = append(s.Witnesses[max(len(s.Witnesses)+1-mostWitnesses, 0):], r.Test)
			return true
		}
	}
	return false
}

// findWitnesses adds one for each stand-in that held in the run, but has none that passed there.
func findWitnesses(list []standIn, run *evidence.Run) (found bool) {
	if run.Untrusted {
		return false
	}
	var known []evidence.Test
	for _, s := range list {
		known = append(append(known, s.Test), s.Witnesses...)
	}
	attempts := Attempts(run, known)
	passed := func(t evidence.Test) bool { return slices.ContainsFunc(Observe(attempts[t]).Attempts, isPass) }
	for i, s := range list {
		if len(attempts[s.Test]) == 0 && !slices.ContainsFunc(s.Witnesses, passed) && list[i].findWitness(run) {
			found = true
		}
	}
	return found
}

// WatchStandIns brings the project's list of stand-ins and their witnesses up to date with a recorded run.
func WatchStandIns(ctx context.Context, store Store, run *evidence.Run) error {
	if run.Untrusted {
		return nil
	}
	failed := failedStandIns(run)
	return record.Update(ctx, store, record.Key(record.StandIns, run.Project), func(all *standIns, _ bool) (bool, error) {
		changed := findWitnesses(all.List, run)
		var fresh []standIn
		for _, t := range failed {
			if !slices.ContainsFunc(all.List, func(s standIn) bool { return s.Test == t }) {
				fresh = append(fresh, standIn{Test: t})
			}
		}
		if len(fresh) == 0 {
			return changed, nil
		}
		q := evidence.RunQuery{Projects: []string{run.Project}, Limit: witnessRuns + 1}
		for earlier, err := range store.Runs(ctx, q) {
			if err != nil {
				return false, err
			}
			findWitnesses(fresh, &earlier)
		}
		all.List = append(all.List, fresh...)
		all.List = all.List[max(len(all.List)-mostStandIns, 0):]
		return true, nil
	})
}

// addImpliedPasses gives each stand-in among the query's tests a pass
// for each run in which it is not listed and a witness passed.
func addImpliedPasses(ctx context.Context, store Store, q evidence.HistoryQuery, histories []evidence.History) error {
	all, _, err := record.Get[standIns](ctx, store, record.Key(record.StandIns, q.Project))
	if err != nil {
		return fmt.Errorf("read the hooks and suites that have failed: %w", err)
	}
	for _, s := range all.List {
		at := slices.Index(q.Tests, s.Test)
		if at < 0 {
			continue
		}
		ofWitnesses := q
		ofWitnesses.Tests = s.Witnesses
		witnessed, err := stored(ctx, store, ofWitnesses)
		if err != nil {
			return err
		}
		for _, h := range witnessed {
			histories[at] = join(passesOf(h), histories[at], q.Limit)
		}
	}
	return nil
}

// passesOf returns the runs of h that have a pass, with that attempt alone.
func passesOf(h evidence.History) (passes evidence.History) {
	for _, o := range h {
		if at := slices.IndexFunc(o.Attempts, isPass); at >= 0 {
			pass := o.Attempts[at]
			pass.Seconds = 0
			passes = append(passes, evidence.Observation{Run: o.Run, Attempts: []evidence.Attempt{pass}})
		}
	}
	return passes
}

func isPass(a evidence.Attempt) bool { return a.Outcome == evidence.Pass }
