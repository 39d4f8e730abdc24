package gotest

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// packageRun is one execution of a package's test binary.
type packageRun struct {
	key, name string
	tests     map[string]*test // those that have not ended
	last      *test
	begun     int
	attempts  []int32 // indexes into the run's results
	failures  []parse.GoFailure
	takenDown []string        // the tests that were lost to another's crash or exit
	failed    map[string]bool // the tests that failed, and did not retry themselves
	seed      string          // of -shuffle
	round     *round
	output    parse.Output // its own, and any alarm that was put down to a test that did not fail

	ended, cached bool
	summed        bool   // the binary printed its closing PASS or FAIL, so it ran to its end
	closed        bool   // the go command printed its own line on the package
	aftermath     string // what broke once the tests had ended
	ruled         bool   // the last line was the rule above a race report
	raced, killed bool
	failedItself  bool
	lost          string // how tests were lost, as the rest of a sentence about the package
	madeUp        bool
}

type test struct {
	key     string
	order   int
	started bool
	paused  bool
	alarmed bool // its output has a race report or a crash
	flaked  bool // its output has a spec that Ginkgo retried
	output  parse.GoOutput
}

func (s *stream) test(p *packageRun, name []byte) *test {
	if p.last != nil && p.last.key == string(name) {
		return p.last
	}
	t := p.tests[string(name)]
	if t == nil {
		if n := len(s.spare); n > 0 {
			t, s.spare = s.spare[n-1], s.spare[:n-1]
		} else {
			t = &test{}
		}
		t.output.Reset()
		*t = test{key: string(name), order: p.begun, output: t.output}
		p.tests[t.key] = t
		p.begun++
		s.running++
	}
	p.last = t
	return t
}

func (s *stream) output(p *packageRun, e *parse.GoEvent) {
	line := bytes.TrimRight(e.Output, "\r\n")
	raced := p.ruled && string(line) == parse.RaceMarker
	p.raced = p.raced || raced
	p.ruled = bytes.HasSuffix(line, []byte("=================="))
	crashed := bytes.HasPrefix(line, []byte("panic: ")) || bytes.HasPrefix(line, []byte("fatal error: "))
	if len(e.Test) > 0 {
		t := s.test(p, e.Test)
		t.alarmed = t.alarmed || raced || crashed
		t.flaked = t.flaked || bytes.Contains(line, []byte(ginkgoFlaked))
		t.output.Add(e.Output)
		return
	}
	switch {
	case string(line) == "PASS", string(line) == "FAIL":
		p.summed = true
	case bytes.HasPrefix(line, []byte("ok ")):
		p.cached = bytes.Contains(line, []byte("\t(cached)"))
	case bytes.HasPrefix(line, []byte("signal: ")), bytes.HasPrefix(line, []byte("*** Test killed")):
		p.killed = true
	case bytes.HasPrefix(line, []byte("-test.shuffle ")):
		p.seed = string(line)
	case failedBeforeTests.Match(line):
		p.lost = "did not build"
	case bytes.HasPrefix(line, []byte("FAIL\t")):
		p.closed = true
	}
	if p.summed && len(p.failures) > 0 && !p.closed && p.aftermath == "" && brokeAfterTests.Match(line) {
		p.aftermath = text.Line(string(line), 120)
	}
	p.output.Add(e.Output)
}

// brokeAfterTests is a word that more went wrong than the failed tests. It may come from the runtime,
// the testing package or TestMain; the go command mostly keeps the exit status to itself.
var brokeAfterTests = regexp.MustCompile(`^(?:panic: |SIG[A-Z]+: |signal: |\*\*\* Test killed|testing: [^w]|` +
	`exit status (?:[2-9]|\d\d+)$)|(?i:\b(?:error|fatal|failed to|could not|cannot)\b|leak)`)

func (s *stream) endTest(p *packageRun, t *test, outcome evidence.Outcome, seconds float64) {
	name := parse.Name(t.key)
	if t.flaked && outcome == evidence.Pass {
		s.addGinkgoFlakes(p, name, t.output.String())
	}
	p.attempts = append(p.attempts, int32(s.Len()))
	if outcome == evidence.Pass {
		s.AddPass(p.name, name, seconds)
	} else {
		res := &evidence.Result{Test: evidence.Test{Suite: p.name, Name: name}, Outcome: outcome, Seconds: seconds}
		s.Add(res)
		if outcome == evidence.Fail {
			said := parse.Clip(parse.GoSaid(t.output.String()), 2*parse.MaxStackBytes)
			s.Hold(said)
			p.failures = append(p.failures, parse.GoFailure{Result: res, Said: said})
			t.alarmed = false
		}
	}
	s.release(p, t)
}

// addRetried adds a failed attempt that the test retried itself.
func (s *stream) addRetried(p *packageRun, e *parse.GoEvent) {
	res := parse.GoRetried(evidence.Test{Suite: p.name, Name: parse.Name(string(e.Test))}, e.Value)
	p.attempts = append(p.attempts, int32(s.Len()))
	s.Add(res)
}

func (s *stream) release(p *packageRun, t *test) {
	if t.alarmed {
		p.output.AddString(t.output.String())
	}
	delete(p.tests, t.key)
	p.last = nil
	s.running--
	s.spare = append(s.spare, t)
}

// endPackage ends a run of a package. The outcome is empty if it got none.
func (s *stream) endPackage(p *packageRun, outcome evidence.Outcome, failedBuild *build) {
	broke := outcome == evidence.Fail || outcome == ""
	unfinished := s.endUnfinished(p, broke)
	said := parse.GoSaid(p.output.String())
	crash := ""
	if broke && (!p.summed || unfinished > 0) {
		crash = p.crash(said)
	}
	if failedBuild != nil {
		failedBuild.named = true
		p.lost, said = "did not build", parse.Join(failedBuild.output.String(), said)
	}
	p.lost = cmp.Or(p.lost, p.loss(outcome, crash, unfinished))
	p.explain(crash, said)

	switch {
	case outcome == evidence.Fail && len(p.failures) == 0:
		s.failPackage(p, said)
	case p.raced && !slices.ContainsFunc(p.failures, showsRace):
		// No attempt may be added for it, and yet it must block.
		s.Lose("the race detector reported a data race in %s, and no test failed for it (%s)", p.name, parse.RaceMarker)
	}
	delete(s.open, p.key)
	p.ended, p.tests, p.failures, p.output = true, nil, nil, parse.Output{}
}

// explain gives each failure its message, and leaves it with its test only if it is that test's own.
func (p *packageRun) explain(crash, said string) {
	if len(p.failures) == 0 {
		return
	}
	p.takenDown = parse.ExplainGoProcess(p.failures, crash, said)
	p.lost += parse.Losing(len(p.takenDown))
	p.failed = map[string]bool{}
	for _, f := range p.failures {
		if f.Name != "" {
			p.failed[f.Name] = true
		}
	}
}

func showsRace(f parse.GoFailure) bool {
	return strings.Contains(f.Message, parse.RaceMarker) || strings.Contains(f.Message, "race detected during execution")
}

// endUnfinished fails the tests that started and never ended, if the package broke.
func (s *stream) endUnfinished(p *packageRun, broke bool) (count int) {
	for _, t := range slices.SortedFunc(maps.Values(p.tests), func(a, b *test) int { return a.order - b.order }) {
		// A benchmark that succeeds gets no end event.
		if !broke || !t.started || strings.HasPrefix(t.key, "Benchmark") {
			s.release(p, t)
			continue
		}
		s.endTest(p, t, evidence.Fail, 0)
		f := &p.failures[len(p.failures)-1]
		f.Unfinished, f.Paused = true, t.paused
		count++
	}
	return count
}

// failPackage adds the failure of the package itself.
func (s *stream) failPackage(p *packageRun, said string) {
	res := &evidence.Result{Test: evidence.Test{Suite: p.name}, Outcome: evidence.Fail}
	parse.ExplainGo(res, cmp.Or(said, "the package failed, and no test did"))
	p.failedItself = true
	p.attempts = append(p.attempts, int32(s.Len()))
	s.Add(res)
}

// crash returns the runtime's report of what ended the process, wherever in
// the stream it landed.
func (p *packageRun) crash(said string) string {
	for _, f := range slices.Backward(p.failures) {
		if crash := parse.GoCrash(f.Said); crash != "" {
			return crash
		}
	}
	return parse.GoCrash(said)
}

func (p *packageRun) loss(outcome evidence.Outcome, crash string, unfinished int) string {
	headline, _, _ := strings.Cut(crash, "\n")
	switch {
	case crash != "":
		return "crashed (" + text.Head(headline, 120) + ")"
	case outcome == "":
		return "has no result: the stream stops before it"
	case slices.ContainsFunc(p.failures, func(f parse.GoFailure) bool { return parse.GoAborted(f.Said) }):
		return "has a subtest that stopped its parent, so that later subtests never ran"
	case outcome != evidence.Fail:
		return ""
	case unfinished > 0:
		return "exited with " + text.Count(unfinished, "test") + " unfinished"
	case p.killed && !p.summed:
		return "was killed"
	case len(p.failures) == 0 && (!p.summed || len(p.attempts) == 0):
		return "failed outside its tests"
	case p.closed && !p.summed:
		return "exited before its tests had ended"
	case p.aftermath != "":
		return "failed after its tests too (" + p.aftermath + ")"
	}
	return ""
}
