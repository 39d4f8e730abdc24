package junit

import (
	"cmp"
	"go/version"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// goRepeats tells gotestsum's reruns from the repeats of -count and -cpu. Its XML
// does not keep runs apart, and lists a package's failures ahead of its passes.
type goRepeats struct {
	results []evidence.Result
	entries map[evidence.Test]int // of each top-level test in the report
	single  bool                  // some test ran only once
}

// rerunsFrom returns the index from which the suite's passes come from reruns. Any
// that it cannot show to be one is a sample, as is a lone test's second entry.
func (g *goRepeats) rerunsFrom(s *suite) int32 {
	none := int32(len(g.results))
	failed, byGotestsum := map[evidence.Test]bool{}, false
	for _, f := range s.failed {
		failed[g.results[f.last].Test] = true
		// Other converters drop these lines, and give each run of a package a suite of its own.
		byGotestsum = byGotestsum || strings.Contains(f.trace, "=== RUN") || strings.Contains(f.trace, "--- FAIL")
	}
	if g.count(); !g.single || !byGotestsum || s.goVersion == "" {
		return none
	}
	from := int32(0)
	for _, c := range s.cases {
		switch res := &g.results[c.last]; {
		case failed[res.Test] || !isTopLevel(res):
		case g.entries[res.Test] > 1:
			return none
		case res.Outcome == evidence.Pass:
			from = c.last + 1
		}
	}
	return from
}

func (g *goRepeats) count() {
	if g.entries != nil {
		return
	}
	g.entries = map[evidence.Test]int{}
	for i := range g.results {
		if res := &g.results[i]; isTopLevel(res) {
			g.entries[res.Test]++
		}
	}
	for _, n := range g.entries {
		g.single = g.single || n == 1
	}
}

func isTopLevel(res *evidence.Result) bool { return res.Name != "" && !strings.Contains(res.Name, "/") }

// listsBuildFailures reports whether gotestsum has a testcase for each build that failed
// under this version of Go. Its total of errors then adds only the go command's warnings.
func listsBuildFailures(goVersion string) bool {
	release, _, _ := strings.Cut(goVersion, " ")
	return version.Compare(release, "go1.24") >= 0
}

// explainGo rewrites the failures of a suite that was converted from Go's
// output, where the text is the test's whole output, framing and all.
func (p *parser) explainGo(s *suite, results []evidence.Result) {
	var failures []parse.GoFailure
	crash, unfinished := parse.GoCrash(s.log), false
	for _, f := range s.failed {
		if !f.isGo || !goVerdict(f.message) && f.message != "" {
			continue
		}
		res, said := &results[f.last], parse.GoSaid(parse.Join(f.trace, f.output))
		crash = cmp.Or(crash, parse.GoCrash(said))
		if f.ofSuite {
			parse.ExplainGo(res, said)
			continue
		}
		if parse.GoAborted(said) {
			p.Lose("%s stopped its parent, so that later subtests never ran", res.Test)
		}
		failures = append(failures, parse.GoFailure{Result: res, Said: said, Unfinished: f.unfinished(), Paused: f.paused()})
		unfinished = unfinished || f.unfinished()
	}
	losing := parse.Losing(len(parse.ExplainGoProcess(failures, crash, "")))
	switch headline, _, _ := strings.Cut(crash, "\n"); {
	case crash != "" && s.failed[0].isGo:
		p.Lose("%s crashed (%s)%s", s.name, text.Head(headline, 120), losing)
	case unfinished:
		p.Lose("%s exited with tests unfinished%s", failures[0].Suite, losing)
	}
}

// unfinished goes by go-junit-report's word, or by the framing that gotestsum keeps.
func (f *failedCase) unfinished() bool {
	return f.message == "No test result found" ||
		strings.Contains(f.trace, "=== RUN") && !strings.Contains(f.trace, "--- FAIL")
}

// paused is known only from the framing, where a parent's holds that of its subtests too.
func (f *failedCase) paused() bool {
	lines := f.trace + "\n"
	return strings.Contains(lines, "=== PAUSE "+f.label+"\n") && !strings.Contains(lines, "=== CONT  "+f.label+"\n")
}
