package cargoout

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
)

// docSuffix follows a package's name in the suite of its doc-tests.
const docSuffix = "::doc"

// target is one test binary, or the doc-tests of a crate. Those run in several batches.
type target struct {
	suite   string
	batch   *batch
	results []evidence.Result
	// failed is set if Cargo says so, and died if the process did not end as it does for failed tests.
	failed, died bool
}

// batch is what stands between "running 3 tests" and the totals.
type batch struct {
	size     int
	names    []string
	outcomes map[string]evidence.Outcome
	// summing is set once the tests have ended. listed are the names under the latest "failures:".
	summing bool
	listed  []string
	said    map[string]*parse.Output
	saying  *parse.Output
	all     parse.Output
	// borneOut are the results as of the latest totals that fit.
	borneOut []evidence.Result
	ended    bool
}

var (
	batchStart = regexp.MustCompile(`^running (\d+) tests?$`)
	// A test's own output may stand before this, or in place of the outcome.
	testLine     = regexp.MustCompile(`test (\S+|\S+ - .*\(line \d+\))(?: - [a-z ]+)? +\.\.\. ?(ignored)?`)
	sectionStart = regexp.MustCompile(`^---- (.+) stdout ----$`)
	panicStart   = regexp.MustCompile(`(?m)^thread '([^']+)'(?: \(\d+\))? panicked at `)
	totals       = regexp.MustCompile(`^test result: \w+\. (\d+) passed; (\d+) failed; (\d+) ignored; (\d+) measured`)
	cargoFailed  = regexp.MustCompile(`^error: (doc)?test failed, to rerun pass`)
	cargoDied    = regexp.MustCompile(`^  process didn't exit successfully: `)
)

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // One that is too large matches no count.
	return n
}

func (t *target) add(line string) {
	t.died = t.died || t.failed && cargoDied.MatchString(line)
	t.failed = t.failed || cargoFailed.MatchString(line)
	start := batchStart.FindStringSubmatch(line)
	switch b := t.batch; {
	case start != nil && (b == nil || b.ended && strings.HasSuffix(t.suite, docSuffix)):
		if b != nil {
			t.results = append(t.results, b.borneOut...)
		}
		t.batch = &batch{size: number(start[1]), outcomes: map[string]evidence.Outcome{}, said: map[string]*parse.Output{}}
	case b == nil:
	case b.isEndedBy(line): // A test may have printed it, so a later one counts for more.
		b.borneOut, b.ended = b.results(t.suite), true
		t.failed, t.died = false, false // Cargo speaks only after that.
	default:
		b.add(line)
	}
}

// isEndedBy reports whether the line has totals that fit the batch.
func (b *batch) isEndedBy(line string) bool {
	n := totals.FindStringSubmatch(line)
	if n == nil || number(n[1])+number(n[2])+number(n[3])+number(n[4]) != b.size {
		return false
	}
	if number(n[2]) == 0 {
		b.listed = nil // Under --show-output, they are the successes.
	}
	return number(n[2]) == len(b.listed)
}

func (b *batch) add(line string) {
	b.all.AddString(line + "\n")
	test, section := testLine.FindStringSubmatch(line), sectionStart.FindStringSubmatch(line)
	switch panicked := panicStart.FindStringSubmatch(line); {
	case line == "failures:", line == "successes:":
		b.summing, b.listed, b.saying = true, nil, nil
		return
	case section != nil:
		b.listed, b.saying = nil, &parse.Output{}
		b.said[section[1]] = b.saying
		return
	case test != nil && (!b.summing || len(b.names) < b.size && b.saying == nil):
		b.note(test[1], evidence.Pass)
		if test[2] != "" {
			b.note(test[1], evidence.Skip)
		}
		b.summing, b.saying = false, nil
	case panicked != nil && !b.summing: // Under --nocapture there are no sections.
		b.saying = &parse.Output{}
		b.said[panicked[1]] = b.saying
	case b.summing && b.saying == nil && strings.HasPrefix(line, "    "):
		b.listed = append(b.listed, line[4:])
	}
	if b.saying != nil {
		b.saying.AddString(line + "\n")
	}
}

func (b *batch) note(name string, outcome evidence.Outcome) {
	if _, known := b.outcomes[name]; !known {
		b.names = append(b.names, name)
	}
	b.outcomes[name] = outcome
}

// results takes the failures from the closing list, which is written when no test runs any more.
func (b *batch) results(suite string) (results []evidence.Result) {
	for _, name := range b.listed {
		b.note(name, evidence.Fail)
	}
	for _, name := range b.names {
		results = append(results, b.result(suite, name))
	}
	return results
}

func (b *batch) result(suite, name string) evidence.Result {
	r := evidence.Result{Test: evidence.Test{Suite: parse.Name(suite), Name: parse.Name(name)}, Outcome: b.outcomes[name]}
	if r.Outcome == evidence.Fail {
		explain(&r, cmp.Or(b.said[name], &parse.Output{}).String())
	}
	return r
}

var returnedError = regexp.MustCompile(`(?m)^(Error: |note: test did not panic as expected)`)

// explain starts at the last panic, or else at the error that the test returned.
func explain(r *evidence.Result, said string) {
	if panics := panicStart.FindAllStringIndex(said, -1); panics != nil {
		said = said[panics[len(panics)-1][0]:]
	} else if at := returnedError.FindStringIndex(said); at != nil {
		said = said[at[0]:]
	}
	said = strings.TrimSpace(said)
	headline, _, _ := strings.Cut(said, "\n")
	parse.Explain(r, strings.TrimSuffix(headline, ":"), said)
}

// end returns the target's results, and why any of its tests may be missing from them.
func (t *target) end() (results []evidence.Result, lost string) {
	results = t.results
	if t.batch != nil {
		results = append(results, t.batch.borneOut...)
	}
	if strings.HasSuffix(t.suite, docSuffix) {
		nameDocTests(results)
	}
	switch {
	case t.batch != nil && !t.batch.ended:
		// No total bears out the lines so far, and nothing says which test ended the process.
		own := evidence.Result{Test: evidence.Test{Suite: parse.Name(t.suite)}, Outcome: evidence.Fail}
		parse.Explain(&own, "the test binary exited or crashed before its tests had ended", t.batch.all.String())
		return append(results, own), t.suite + " ended before its tests did"
	case t.died, t.failed && !slices.ContainsFunc(results, hasFailed):
		failures := slices.DeleteFunc(results, func(r evidence.Result) bool { return !hasFailed(r) })
		return failures, t.suite + " exited with a failing status, and no failed test explains that"
	}
	return results, ""
}

func hasFailed(r evidence.Result) bool { return r.Outcome == evidence.Fail }

var docTestName = regexp.MustCompile(`^(.+?)(?: -)? \(line (\d+)\)$`)

// nameDocTests puts an example's place among those of its item for its line, which any edit above it changes.
func nameDocTests(results []evidence.Result) {
	for i := range results {
		if parts := docTestName.FindStringSubmatch(results[i].Name); parts != nil {
			results[i].Name, results[i].Line = parts[1], number(parts[2])
			results[i].File, _, _ = strings.Cut(parts[1], " - ")
		}
	}
	slices.SortStableFunc(results, func(a, b evidence.Result) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	seen := map[string]int{}
	for i := range results {
		name := results[i].Name
		if seen[name]++; seen[name] > 1 {
			results[i].Name += " #" + strconv.Itoa(seen[name])
		}
	}
}
