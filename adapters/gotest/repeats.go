package gotest

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// round is the package runs of one go command, as far as the stream shows: the
// next round starts when a package runs again.
type round struct {
	runs []*packageRun
	// ran counts the executions under each top-level test. Subtests go by number, since their names may be random.
	ran    map[evidence.Test]int
	seeds  map[string]string // of each package that was shuffled
	failed bool
}

// markRepeats works out what the attempts at one test mean for each other.
func markRepeats(results []evidence.Result, runs []*packageRun) {
	for _, p := range runs {
		p.markSamples(results)
	}
	rounds := splitRounds(runs)
	if len(rounds) < 2 {
		return
	}
	byPackage := map[string][]*packageRun{}
	for _, r := range rounds {
		r.tally(results)
		for _, p := range r.runs {
			byPackage[p.name] = append(byPackage[p.name], p)
		}
	}
	looped := loopedTests(results, rounds)
	markReruns(results, rounds, looped)
	for _, runs := range byPackage {
		if len(runs) > 1 {
			markRetried(results, runs, looped)
		}
	}
}

// markSamples marks the passes that -count or -cpu gave a test which failed in the same process.
func (p *packageRun) markSamples(results []evidence.Result) {
	for _, i := range p.attempts {
		if res := &results[i]; p.failed[res.Name] && res.Outcome == evidence.Pass {
			res.Repeat = evidence.Sample
		}
	}
}

func splitRounds(runs []*packageRun) []*round {
	var rounds []*round
	latest := map[string]*round{}
	for _, p := range runs {
		if len(rounds) == 0 || latest[p.name] == rounds[len(rounds)-1] {
			rounds = append(rounds, &round{})
		}
		p.round = rounds[len(rounds)-1]
		p.round.runs = append(p.round.runs, p)
		latest[p.name] = p.round
	}
	return rounds
}

func (r *round) tally(results []evidence.Result) {
	r.ran, r.seeds = map[evidence.Test]int{}, map[string]string{}
	for _, p := range r.runs {
		r.failed = r.failed || len(p.failed) > 0 || p.failedItself || p.lost != ""
		if p.cached {
			continue
		}
		before := len(r.ran)
		for _, i := range p.attempts {
			if res := &results[i]; res.Name != "" && res.Outcome != evidence.Skip && !res.Retried {
				r.ran[evidence.Test{Suite: p.name, Name: topLevel(res.Name)}]++
			}
		}
		for _, name := range p.takenDown {
			r.ran[evidence.Test{Suite: p.name, Name: topLevel(name)}]++
		}
		if p.seed != "" && len(r.ran) > before+1 { // One test has only one order.
			r.seeds[p.name] = p.seed
		}
	}
}

// repeatOf says how the round differs from an earlier one, if it is not the same experiment.
func (r *round) repeatOf(earlier *round) evidence.Repeat {
	for test, times := range earlier.ran {
		if r.ran[test] < times {
			return evidence.Narrowed
		}
	}
	for name, seed := range earlier.seeds {
		if r.seeds[name] != seed {
			return evidence.Altered
		}
	}
	return ""
}

// markReruns marks each pass that is no true retry of the test's failure in the widest earlier round.
func markReruns(results []evidence.Result, rounds []*round, looped map[evidence.Test]bool) {
	failedIn := map[evidence.Test]*round{}
	for _, r := range rounds {
		repeats := map[*round]evidence.Repeat{}
		for _, p := range r.runs {
			for _, i := range p.attempts {
				res := &results[i]
				switch earlier := failedIn[res.Test]; {
				case p.failed[res.Name] && (earlier == nil || len(r.ran) > len(earlier.ran)):
					failedIn[res.Test] = r
				case earlier == nil, res.Outcome != evidence.Pass, res.Repeat != "":
				case looped[res.Test]:
					res.Repeat = evidence.Sample
				default:
					if _, known := repeats[earlier]; !known {
						repeats[earlier] = r.repeatOf(earlier)
					}
					res.Repeat = repeats[earlier]
				}
			}
		}
	}
}

// loopedTests returns those that ran again after they and all the rest had passed, so that no failure was the reason.
func loopedTests(results []evidence.Result, rounds []*round) map[evidence.Test]bool {
	looped := map[evidence.Test]bool{}
	var passed *round
	for _, r := range rounds {
		if len(r.ran) == 0 || r.repeatOf(rounds[0]) == evidence.Narrowed {
			continue
		}
		if passed != nil {
			for _, p := range passed.runs {
				for _, i := range p.attempts {
					looped[results[i].Test] = true
				}
			}
		}
		if passed = nil; !r.failed {
			passed = r
		}
	}
	return looped
}

// markRetried marks the failures that a later run of the package tried again, and
// the losses that a later whole run made up for.
func markRetried(results []evidence.Result, runs []*packageRun, looped map[evidence.Test]bool) {
	inLoop := func(i int32) bool { return looped[results[i].Test] }
	rerun := map[string]bool{}
	var widest *packageRun // the largest later run that lost no tests
	var widestTests map[string]bool
	for _, p := range slices.Backward(runs) {
		tests := p.topLevelTests(results)
		covered := covers(widestTests, tests)
		p.madeUp = p.lost != "" && covered
		trulyRetried := covered && widest.round.repeatOf(p.round) == "" &&
			!slices.ContainsFunc(widest.attempts, inLoop)
		for _, i := range p.attempts {
			switch res := &results[i]; {
			case res.Retried || res.Outcome != evidence.Fail:
			case res.Name == "": // A package has no pass to mark, so only a true retry counts.
				res.Retried = trulyRetried
			default:
				res.Retried = rerun[res.Name]
			}
		}
		if p.cached {
			continue
		}
		for _, i := range p.attempts {
			rerun[results[i].Name] = true
		}
		if p.lost == "" && !p.failedItself && len(tests) > len(widestTests) {
			widest, widestTests = p, tests
		}
	}
}

// topLevelTests maps each top-level test of the run to whether it failed or was lost.
func (p *packageRun) topLevelTests(results []evidence.Result) map[string]bool {
	tests := map[string]bool{}
	for _, i := range p.attempts {
		if res := &results[i]; res.Name != "" {
			name := topLevel(res.Name)
			tests[name] = tests[name] || res.Outcome == evidence.Fail
		}
	}
	for _, name := range p.takenDown {
		tests[topLevel(name)] = true
	}
	return tests
}

func topLevel(name string) string {
	name, _, _ = strings.Cut(name, "/")
	return name
}

// covers reports whether a later run was a whole one. The stream does not say
// what -run selected, so it must hold every test of the earlier run, and one
// that a rerun of only the failures would have left out.
func covers(later, earlier map[string]bool) bool {
	more := len(later) > len(earlier)
	for name, failed := range earlier {
		if _, ran := later[name]; !ran {
			return false
		}
		more = more || !failed
	}
	return more
}
