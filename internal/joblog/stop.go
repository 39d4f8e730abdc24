package joblog

import (
	"regexp"
	"strconv"
	"strings"
)

// stops looks for a tool's word that a failure kept it from running the rest. That has
// three shapes: it says so, it was told to, or its count ends short of its total.
type stops struct {
	first Statement
	// open holds, by their kind, the signs that a later line may yet take back.
	open map[string]Statement
	// progress is the last line that counted toward a total, if it fell short.
	progress Statement
	// keepsGoing is set once a command was told to go on past failed tasks.
	keepsGoing bool
}

var (
	// saysStopped is a sentence that gives a failure as the reason, or a count of what never ran.
	saysStopped = regexp.MustCompile(`\b(?:not (?:be )?(?:run|executed)|never ran|skipp(?:ed|ing)|stopp(?:ed|ing)|` +
		`abort(?:ed|ing)|bail(?:ed|ing)|halt(?:ed|ing)|banned)\b.{0,50}\b(?:due to|because|after|on first)\b.{0,40}` +
		`\b(?:failures?|failed|failing|fail-?fast)\b|^[1-9]\d* did not run$|` +
		`\b[1-9]\d* errors? occurred outside of examples|^bail out!`)
	aboutTests = regexp.MustCompile(`\b(?:tests?|testing|specs?|suites?|examples?|scenarios?|build|did not run)\b|` +
		`!!$|^bail out!`)
	// namesOneTest is a line with a test's own name or words, which may be about anything.
	namesOneTest = regexp.MustCompile(`^(?:[✓✔✕✗×√●○{"]|\d+\) |(?:--- |=== |not ok |ok |test \S+ \.\.\. ))|` +
		`\s(?:passed|ok|\(\d+ ?ms\))$|^\S+_test\.go:`)
	skippedModule = regexp.MustCompile(`\[info\] .* skipped$`)

	stopFlag = regexp.MustCompile(`\s(?:--?(?:\w+\.)?fail-?fast|--bail|--exitfirst|--stop-on-(?:failure|error|defect))` +
		`(?:[= ](?:1|true))?(?:$|\s+[^\s\d])|\s--max-?fail(?:ures)?[= ]1\b|\bpytest\b.*\s-x\b|\bmocha\b.*\s-b\b`)

	tally     = regexp.MustCompile(`^([a-z ]+?):? +(\d+ failed\b.*?)(?:\((\d+)\)|(?:\d+ of )?(\d+) total)$`)
	tallyPart = regexp.MustCompile(`(\d+) [a-z]`)
	ranOf     = regexp.MustCompile(`\b(\d+)/(\d+) tests? run:`)
	// counted is CTest's progress, and dotted is PHPUnit's, which has its count only at the end of a full line.
	counted = regexp.MustCompile(`^(\d+)/(\d+) test +#\d+:`)
	dotted  = regexp.MustCompile(`^[.fewrsidn]+(?: +(\d+) / (\d+) \( *\d+%\))?$`)

	failedTestTask = regexp.MustCompile(`^(?:> task |execution failed for task ')(?::[\w.-]+)+:\w*test\w*(?: failed|'\.)$`)
	testTask       = regexp.MustCompile(`^> task (?::[\w.-]+)*:(?:test\w*|\w+test)(?: failed)?$`)
)

// take reads a line. inScript says that it is part of a command that the runner echoes.
func (s *stops) take(l line, inScript bool) {
	if s.first.Line != "" || l.says == "" {
		return
	}
	isCommand := inScript || l.startsWith("$ ", "+ ", "> ", "##[group]run ", "[command]", "run ", "running ")
	s.keepsGoing = s.keepsGoing || strings.Contains(l.says, " --continue")
	if isCommand && stopFlag.MatchString(l.says) || l.saysStopped() || s.endsShort(l) {
		s.first = l.Statement
	}
	if l.any(maybeOwnFailure) || l.startsWith("> task :") {
		s.followTallies(l)
		s.followTargets(l)
	}
}

func (l line) saysStopped() bool {
	if strings.HasSuffix(l.Line, " SKIPPED") { // a module of Maven's reactor
		return skippedModule.MatchString(l.says)
	}
	if !l.any(maybeOwnFailure) && !strings.HasSuffix(l.says, " run") && !l.startsWith("bail") {
		return false // This spares most lines the far slower patterns.
	}
	return saysStopped.MatchString(l.says) && aboutTests.MatchString(l.says) && !namesOneTest.MatchString(l.says)
}

// endsShort reports whether the line sums up a run whose progress did not reach its total.
func (s *stops) endsShort(l line) bool {
	if l.any(maybeOwnFailure) && strings.Contains(l.says, " run:") {
		if m := ranOf.FindStringSubmatch(l.says); m != nil {
			return m[1] != m[2]
		}
	}
	var m []string
	switch word := l.firstWord(); {
	case madeOf(word, "/"):
		m = counted.FindStringSubmatch(l.says)
	case madeOf(word, ".fewrsidn") && strings.ContainsAny(l.Line, ".FE"):
		m = dotted.FindStringSubmatch(l.says)
	}
	switch {
	case m != nil && m[1] != "" && m[1] == m[2]:
		s.progress = Statement{}
	case m != nil:
		s.progress = l.Statement
	case s.progress.Line == "":
	case l.startsWith("phpunit ", "test project "):
		s.progress = Statement{}
	case l.startsWith("time: ") && strings.Contains(l.says, ", memory: "), strings.Contains(l.says, " failed out of "):
		return true
	}
	return false
}

// followTallies adds up Jest's and Vitest's. A terminal shows each again as it grows.
func (s *stops) followTallies(l line) {
	if !strings.HasSuffix(l.says, ")") && !strings.HasSuffix(l.says, " total") {
		return
	}
	m := tally.FindStringSubmatch(l.says)
	if m == nil || !aboutTests.MatchString(m[1]) {
		return
	}
	left, _ := strconv.Atoi(m[3] + m[4])
	for _, part := range tallyPart.FindAllStringSubmatch(m[2], -1) {
		n, _ := strconv.Atoi(part[1])
		left -= n
	}
	s.set(m[1]+m[3]+m[4], l, left > 0)
}

// followTargets serves Cargo and Gradle, which by default end at the first target or
// subproject whose tests fail, and show only when they did not.
func (s *stops) followTargets(l line) {
	switch {
	case l.startsWith("error: test failed, to rerun pass"):
		s.set("cargo", l, true)
	case l.startsWith("error: ") && strings.HasSuffix(l.says, " failed:") && strings.Contains(l.says, " target"):
		s.set("cargo", l, false)
	case l.startsWith("failure: build completed with "):
		s.keepsGoing = true
		s.set("gradle", l, false)
	case !l.startsWith("> task :", "execution failed for task ") || s.keepsGoing:
	case s.open["gradle"].Line != "" && testTask.MatchString(l.says):
		s.keepsGoing = true
		s.set("gradle", l, false)
	case failedTestTask.MatchString(l.says):
		s.set("gradle", l, true)
	}
}

func (s *stops) set(kind string, l line, stopped bool) {
	if s.open == nil {
		s.open = map[string]Statement{}
	}
	if stopped {
		s.open[kind] = l.Statement
	} else {
		delete(s.open, kind)
	}
}

// result returns the first sign that stands at the log's end.
func (s *stops) result() Statement {
	first := s.first
	for _, sign := range s.open {
		if first.Line == "" || sign.LineNumber < first.LineNumber {
			first = sign
		}
	}
	return first
}
