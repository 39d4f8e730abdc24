package junit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
)

// settle works out what only the whole report shows: which repeated names are
// retries, and whether tests were lost.
func (p *parser) settle(results []evidence.Result) {
	for _, s := range p.suites {
		if len(s.failed) > 0 {
			p.explainGo(s, results)
			s.explainFromLog(results)
		}
	}
	p.markRepeats(results)
	for _, s := range p.suites {
		if s.isPytest() {
			s.inferPytestRetries(results)
		}
		p.noteLosses(s, results)
	}
}

// explainFromLog serves Bazel, whose stand-in report has one testcase for a
// whole target and puts its log on the suite.
func (s *suite) explainFromLog(results []evidence.Result) {
	if res := &results[s.failed[0].last]; len(s.cases) == 1 && res.Stack == "" && !s.failed[0].isGo {
		parse.Explain(res, res.Message, s.log)
	}
}

// markRepeats sorts the repeated names that failed into retries and namesakes.
// A name that other suites bear too is always a namesake.
func (p *parser) markRepeats(results []evidence.Result) {
	parse.MarkNamesakes(results)
	total := map[evidence.Test]int32{}
	for i := range results {
		if results[i].Namesake {
			total[results[i].Test]++
		}
	}
	if len(total) == 0 {
		return
	}
	for _, s := range p.suites {
		groups := map[evidence.Test][]span{}
		for _, c := range s.cases {
			if res := &results[c.last]; res.Namesake {
				groups[res.Test] = append(groups[res.Test], c)
				total[res.Test] -= c.last - c.first + 1
			}
		}
		rounds := len(groups) > 0 && s.endsInRetryRounds(results)
		doubted := map[evidence.Test]bool{}
		for _, f := range s.failed {
			if res := &results[f.last]; res.Namesake && !s.repeatsToRetry(f, res, rounds) {
				doubted[res.Test] = true
			}
		}
		for test, group := range groups {
			if total[test] == 0 && !doubted[test] && len(group) > 1 {
				markRetries(results, group)
			}
			total[test] = -1 // No later suite holds all of them.
		}
	}
}

func markRetries(results []evidence.Result, group []span) {
	for n, c := range group {
		for i := c.first; i <= c.last; i++ {
			results[i].Namesake = false
		}
		if res := &results[c.last]; res.Outcome == evidence.Fail && n < len(group)-1 {
			res.Retried = true
		}
	}
}

var (
	// invocationName is how JUnit 5 names the runs of a parameterised or repeated
	// method. Gradle leaves the method out, so two methods' runs look like retries.
	invocationName = regexp.MustCompile(`^\[\d+\]|^repetition \d+ of \d+`)
	templateFrame  = regexp.MustCompile(`TestTemplate|DynamicTest|ParameterizedTest`)
)

// repeatsToRetry reports whether a later testcase with the name of this failed
// one must be the same test. Where it may be another, its pass would hide a failure.
func (s *suite) repeatsToRetry(f *failedCase, res *evidence.Result, inRounds bool) bool {
	switch {
	case s.isPytest(), f.isGo: // Their names are unique.
		return true
	case !s.isGradle(f, res), invocationName.MatchString(res.Name):
		return false
	case f.ofSuite, namesMethod(res, f.trace):
		return true
	}
	return inRounds && !templateFrame.MatchString(f.trace)
}

// isGradle knows Gradle by its frames, or by the shape of its suites, since it signs none.
func (s *suite) isGradle(f *failedCase, res *evidence.Result) bool {
	onJVM := strings.Contains(f.kind, ".") || jvmFrame.MatchString(f.trace)
	return s.properties == 0 && onJVM && (s.emptyProperties && s.hasHost ||
		strings.Contains(f.trace, "at org.gradle.") ||
		strings.HasSuffix(res.Name, "()") && res.Suite == s.name)
}

// namesMethod reports whether the name is that of one method, or of one
// numbered run of it, rather than a display name that another could share.
func namesMethod(res *evidence.Result, trace string) bool {
	method, _, _ := strings.Cut(res.Name, "[")
	if method != res.Name {
		method, _, _ = strings.Cut(method, "(")
	}
	return strings.HasSuffix(res.Name, "()") || strings.Contains(trace, res.Suite+"."+strings.TrimSpace(method)+"(")
}

// endsInRetryRounds reports whether the suite is laid out as Gradle's
// test-retry leaves it: every test once, and then only tests that had just failed.
func (s *suite) endsInRetryRounds(results []evidence.Result) bool {
	last := map[evidence.Test]evidence.Outcome{}
	retrying := false
	for _, c := range s.cases {
		res := &results[c.last]
		before, repeated := last[res.Test]
		if retrying = retrying || repeated; retrying && before != evidence.Fail {
			return false
		}
		last[res.Test] = res.Outcome
	}
	return true
}

// inferPytestRetries fails each empty testcase that a namesake follows, which
// is how pytest-rerunfailures writes a failed attempt.
func (s *suite) inferPytestRetries(results []evidence.Result) {
	next := make(map[evidence.Test]*evidence.Result, len(s.cases))
	for _, c := range slices.Backward(s.cases) {
		res := &results[c.last]
		if later := next[res.Test]; later != nil && res.Outcome == evidence.Pass {
			res.Outcome, res.Retried, res.Message = evidence.Fail, true, unrecordedFailure
			if later.Outcome == evidence.Fail {
				// One steady failure must not look like two kinds.
				res.Message, res.Stack = later.Message, later.Stack
			}
		}
		next[res.Test] = res
	}
}

const unrecordedFailure = "the test failed and was retried; pytest-rerunfailures does not record why"
