package junit

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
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
	if p.unreached > 0 && len(p.suites) > 0 {
		p.Lose("Vitest stopped at a failure, with %s not run", text.Count(p.unreached, "file"))
	}
	for _, s := range p.skipping {
		p.settleTestNG(s, results)
	}
	p.markRepeats(results)
	for _, s := range p.suites {
		if s.isPytest() {
			s.inferPytestRetries(results)
		}
		p.noteLosses(s, results)
		p.noteFailedSetUps(s, results)
		p.noteCancelled(s, results)
	}
	p.BlameSetUps(results)
}

// explainFromLog serves Bazel, whose stand-in report has one testcase for a
// whole target and puts its log on the suite.
func (s *suite) explainFromLog(results []evidence.Result) {
	if res := &results[s.failed[0].last]; len(s.cases) == 1 && res.Stack == "" && !s.failed[0].isGo {
		parse.Explain(res, res.Message, s.log)
	}
}

// markRepeats sorts the repeated names that failed into retries, samples and namesakes.
// A name that other suites bear too is always a namesake.
func (p *parser) markRepeats(results []evidence.Result) {
	parse.MarkNamesakes(results)
	if p.sampled {
		parse.MarkSamples(results)
	}
	total := map[evidence.Test]int32{}
	for i := range results {
		if results[i].Namesake {
			total[results[i].Test]++
		}
	}
	if len(total) == 0 {
		return
	}
	goRepeats := goRepeats{results: results}
	for _, s := range p.suites {
		groups := map[evidence.Test][]span{}
		for _, c := range s.cases {
			if res := &results[c.last]; res.Namesake {
				groups[res.Test] = append(groups[res.Test], c)
				total[res.Test] -= c.last - c.first + 1
			}
		}
		if len(groups) == 0 {
			continue
		}
		rounds := s.endsInRetryRounds(results)
		doubted := map[evidence.Test]bool{}
		for _, f := range s.failed {
			if res := &results[f.last]; res.Namesake && !s.repeatsSameTest(f, res, rounds) {
				doubted[res.Test] = true
			}
		}
		wasRerun := s.rerunRule(results, &goRepeats)
		for test, group := range groups {
			respelled := slices.ContainsFunc(group, func(c span) bool { return results[c.last].Repeat == evidence.Sample })
			switch {
			case total[test] != 0:
			case len(group) == 1: // One testcase with its own samples.
				group[0].unmarkNamesakes(results)
			case !doubted[test] && !respelled:
				markOneTest(results, group, wasRerun(group))
			}
			total[test] = -1 // No later suite holds all of them.
		}
	}
}

// rerunRule returns the way to tell whether a test's entries in the suite are its reruns, or else samples.
func (s *suite) rerunRule(results []evidence.Result, goRepeats *goRepeats) func(group []span) bool {
	passed := func(c span) bool { return results[c.last].Outcome == evidence.Pass }
	switch {
	case s.isPytest(), s.isPlaywright(): // Their retries leave no testcase with a failure.
		return func([]span) bool { return false }
	case slices.ContainsFunc(s.failed, func(f *failedCase) bool { return f.isGo }):
		from := goRepeats.rerunsFrom(s)
		return func(group []span) bool {
			return !slices.ContainsFunc(group, func(c span) bool { return passed(c) && c.last < from })
		}
	}
	// Gradle retries no test straight after its pass. A count, such as TestNG's invocationCount, does that.
	return func(group []span) bool {
		for i, c := range group[:len(group)-1] {
			if passed(c) && group[i+1].first == c.last+1 {
				return false
			}
		}
		return true
	}
}

func (c span) unmarkNamesakes(results []evidence.Result) {
	for i := c.first; i <= c.last; i++ {
		results[i].Namesake = false
	}
}

// markOneTest marks the entries of one test. Both gotestsum and Gradle rerun
// in a fresh process, without the tests that passed.
func markOneTest(results []evidence.Result, group []span, rerun bool) {
	for n, c := range group {
		c.unmarkNamesakes(results)
		switch res := &results[c.last]; {
		case res.Outcome == evidence.Fail:
			res.Retried = rerun && n < len(group)-1
		case res.Outcome != evidence.Pass:
		case !rerun:
			res.Repeat = evidence.Sample
		case n > 0:
			res.Repeat = evidence.Narrowed
		}
	}
}

var (
	// invocationName is how JUnit 5 names the runs of a parameterised or repeated
	// method. Gradle leaves the method out, so two methods' runs look like retries.
	invocationName = regexp.MustCompile(`^\[\d+\]|^repetition \d+ of \d+`)
	templateFrame  = regexp.MustCompile(`TestTemplate|DynamicTest|ParameterizedTest`)
)

// repeatsSameTest reports whether a later testcase with the name of this failed
// one must be the same test. Where it may be another, its pass would hide a failure.
func (s *suite) repeatsSameTest(f *failedCase, res *evidence.Result, inRounds bool) bool {
	switch {
	case s.isPytest(), s.isPlaywright(), f.isGo: // Their names are unique.
		return true
	case !s.isGradle(f.fault, res.Test), invocationName.MatchString(res.Name):
		return false
	case f.ofSuite, namesMethod(res, f.trace):
		return true
	}
	return inRounds && !templateFrame.MatchString(f.trace)
}

// isGradle knows Gradle by its frames, or by the shape of its suites, since it signs none.
func (s *suite) isGradle(f fault, test evidence.Test) bool {
	onJVM := strings.Contains(f.kind, ".") || jvmFrame.MatchString(f.trace)
	return s.properties == 0 && onJVM && (s.likeGradles() ||
		strings.Contains(f.trace, "at org.gradle.") ||
		strings.HasSuffix(test.Name, "()") && test.Suite == s.name)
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
