package symptom

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// dump starts a list of all goroutines or threads, which differs each time.
	dump = regexp.MustCompile(`^goroutine \d+ .*\[.*\]:$|^".*" .*\bprio=\d+ .*\btid=|^stack backtrace:$`)
	// scenery is what frameworks print around an error: rules, carets, source excerpts, hints and counts of frames.
	scenery = regexp.MustCompile(`^(?:[-=_~^*?\s]*|>?\s*\d+\s*\|.*|\|[ ^]*|\.\.\. \d+ (?:more|common frames omitted)|` +
		`Traceback \(most recent call last\):|(?:=== (?:RUN|PAUSE|CONT|NAME)|--- FAIL:) .*|Test:\s.*|─+|` +
		`The above exception was the direct cause .*|During handling of the above exception.*|` +
		`\+ Exception Group Traceback .*|\+[-+]+(?: \d+ -+)?|` +
		`note: run with .RUST_BACKTRACE.*|Error Context: .*|Use -v+ to get .*)$`)
	// step is Playwright's locator, or the step that a reader found to have failed.
	step = regexp.MustCompile(`^(?:Locator: +|Step: |(?:\d+ × |- )?waiting for )(\S.*)$`)
	// obstacle is why Playwright could not act on an element that it found.
	obstacle = regexp.MustCompile(`intercepts pointer events$|element (?:is|was) (?:not \w+|outside|detached)`)
)

// statement is what a text says went wrong, without its trace and the logs around it.
type statement struct {
	// lines are trimmed, and not masked yet.
	lines []string
	steps []string
	// obstacle is the last reason that a call log gives for waiting on, and found whether its element was there.
	obstacle string
	found    bool
	// traced is whether the text has frames, whoever's they are.
	traced bool
}

func readStatement(s string) statement {
	var st statement
	var pytest []string
	var inCallLog, inAttachment bool
	pythonIndent := -1 // of the latest Python frame, while its source follows
	for raw := range strings.Lines(s) {
		line := strings.TrimSpace(raw)
		indent := len(raw) - len(strings.TrimLeft(raw, " \t"))
		if pythonIndent >= 0 && indent > pythonIndent {
			continue
		}
		pythonIndent = -1
		if inAttachment && !strings.HasPrefix(line, "───") {
			continue
		}
		inAttachment = strings.HasPrefix(line, "attachment #")
		// The rest of a call log is polling, which differs each time.
		inCallLog = line == "Call log:" || inCallLog && (indent > 0 && line != "" || strings.HasPrefix(line, "- "))
		if m := stepOf(line, inCallLog); m != "" && !slices.Contains(st.steps, m) {
			st.steps = append(st.steps, m)
		}
		switch {
		case inCallLog:
			st.found = st.found || strings.Contains(line, "locator resolved to")
			st.obstacle = cmp.Or(obstacle.FindString(line), st.obstacle)
		case stepOf(line, false) != "":
		case len(line) <= maxFrameLine && isTraceLine(line):
			st.traced = true
			if strings.HasPrefix(line, `File "`) {
				pythonIndent = indent
			}
			if n := len(st.lines); n > 0 && goFunction(st.lines[n-1]) != "" && hasAny(line, ".go:|.s:") {
				st.lines = st.lines[:n-1] // Go names a frame's function on the line before.
			}
		case startsDump(line):
			return st.finish(pytest)
		case strings.HasPrefix(line, "E   "):
			if !isScenery(strings.TrimSpace(line[1:])) {
				pytest = append(pytest, strings.TrimSpace(line[1:]))
			}
		case !isScenery(line):
			st.lines = append(st.lines, line)
		}
	}
	return st.finish(pytest)
}

func isScenery(line string) bool {
	mayMatch := line == "" || line[0] < 'a' || line[0] > 'z' || strings.HasPrefix(line, "note: ")
	return strings.HasSuffix(line, "───") || mayMatch && scenery.MatchString(line)
}

func startsDump(line string) bool {
	return startsWithAny(line, []string{"goroutine ", `"`, "stack "}) && dump.MatchString(line)
}

// stepOf returns the step that the line names, if any. Only a call log says "waiting for" of one.
func stepOf(line string, inCallLog bool) string {
	if !inCallLog && !strings.HasPrefix(line, "Locator: ") && !strings.HasPrefix(line, "Step: ") {
		return ""
	}
	m := step.FindStringSubmatch(line)
	if m == nil || inCallLog && strings.HasPrefix(m[1], "element to be") {
		return ""
	}
	return m[1]
}

// finish keeps, of a report of pytest's, the lines that it marks as the error. It drops the
// routine logs that have a time. One without may be the very text that was compared.
func (st statement) finish(pytest []string) statement {
	if len(pytest) > 0 {
		st.lines = pytest
	}
	st.drop(func(line string) bool { return anyLog.MatchString(line) && isRoutineLog(line) })
	return st
}

// drop removes those lines, unless they are all that there is.
func (st *statement) drop(unwanted func(line string) bool) {
	if rest := slices.DeleteFunc(slices.Clone(st.lines), unwanted); len(rest) > 0 {
		st.lines = rest
	}
}

// step returns where the test was: its locators or steps, and what kept it waiting.
func (st statement) step() string {
	parts := slices.Clone(st.steps)
	if st.found {
		parts = append(parts, "found")
	}
	if st.obstacle != "" {
		parts = append(parts, st.obstacle)
	}
	return strings.Join(parts, ", ")
}

func isTraceLine(line string) bool {
	if !strings.HasPrefix(line, "at ") && strings.Contains(line, ".go:") {
		if _, _, rest, ok := goPlace(line); ok {
			return !strings.HasPrefix(rest, ": ") // With text after it, it is the message of t.Error.
		}
	}
	_, ok := parseFrame(line, "")
	return ok
}

// causedBy starts each cause in a JVM's trace.
const causedBy = "Caused by: "

// rootCause returns the part of a JVM's trace from its last cause on, or nothing.
func rootCause(trace string) string {
	if !strings.Contains(trace, causedBy) { // It is many times faster than the search from the end.
		return ""
	}
	return trace[strings.LastIndex(trace, causedBy)+len(causedBy):]
}

var groupMargin = regexp.MustCompile(`(?m)^ *\| ?`)

// ungroup takes away the margin in which Python prints the members of an exception group.
func ungroup(trace string) string {
	if !strings.Contains(trace, "Exception Group Traceback") {
		return trace
	}
	return groupMargin.ReplaceAllString(trace, "")
}

// addTrace completes a message from its trace, which may have the error's type, the diff or the rest of a long text.
func (st *statement) addTrace(trace statement) {
	said, known := len(st.lines), map[string]bool{}
	for _, line := range st.lines {
		known[line] = true
	}
	for _, line := range trace.lines {
		switch {
		case known[line]:
		case said > 0 && strings.HasSuffix(line, " "+st.lines[0]) && !strings.HasPrefix(line, causedBy):
			st.lines[0] = line
		case said > 0 && strings.HasSuffix(st.lines[0], " "+line):
		default:
			st.lines = append(st.lines, line)
		}
		known[line] = true
	}
	st.found, st.obstacle = st.found || trace.found, cmp.Or(st.obstacle, trace.obstacle)
	for _, s := range trace.steps {
		if !slices.Contains(st.steps, s) {
			st.steps = append(st.steps, s)
		}
	}
}

var (
	// framing is what says only that something failed, and where.
	framing = regexp.MustCompile(`(?i)[\w.:]*(?:assertion(?:failed)?|expectationnotmet)(?:error|exception)|` +
		`\S+\.go:(?:\d+:)?|\b(?:exit(?:ed)?(?: with)?(?: error)? (?:status|code)|signal):? -?\d+`)
	word   = regexp.MustCompile(`[\pL\pN]+`)
	filler = regexp.MustCompile(`^(?:a|an|the|is|be|to|was|but|got|not|with|had|non|zero|and|that|no|message|gave|` +
		`test|tests|command|process|unknown|error|errors|fail|failed|failure|` +
		`assert|asserting|assertion|expect|expected|actual|received|found|want|should|tobe|tobetruthy|tobefalsy|` +
		`object|equality|value|condition|bool|true|false|truthy|falsy|null|nil|none|undefined)$`)
)

// isGeneric reports whether the lines say nothing that could tell one failure from another.
func isGeneric(lines []string) bool {
	for _, line := range lines {
		const longest = 200 // No generic line is longer.
		if len(line) > longest {
			return false
		}
		for _, w := range word.FindAllString(strings.ToLower(framing.ReplaceAllString(line, " ")), -1) {
			if !filler.MatchString(w) {
				return false
			}
		}
	}
	return true
}
