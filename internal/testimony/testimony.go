// Package testimony finds, in a job's log, the runner's own word that the
// infrastructure failed, and says whether that explains a given failure.
package testimony

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Statement is one line of testimony. Its LineNumber is zero if the failure itself said it.
type Statement struct {
	Cause      evidence.Cause
	Line       string
	LineNumber int
}

// Log is what a job's log testifies to. The zero Log is an empty one.
type Log struct {
	// faults are those that the job did not get over, in order.
	faults []Statement
	// reports are operators' statements.
	reports []Statement
	// broken is set if the log shows a failure that is the change's own.
	broken bool
}

const (
	// nearby is how many lines a tool may take from naming a transfer to saying what became of it.
	nearby = 12
	// ending is how far from the log's end the fault that ended the job may be.
	ending = 400
	// kept bounds the statements of each kind, and so the work for each failure.
	kept        = 50
	longestLine = 4000
)

var (
	linePrefix = regexp.MustCompile(`^(?:\s*(?:\[?(?:\d{4}-\d\d-\d\d[t ])?\d\d:\d\d:\d\d[\d.,]*z?\]?:?|#\d+ [\d.]+))*`)
	// ownFailure is a compiler, linter or test framework reporting on the code.
	ownFailure = regexp.MustCompile(`^(?:--- fail: |fail\s+\S|failed \S+::|not ok \d|panic: runtime error|e +assert|• \[failed\]|\d+ failing|error\[e\d+\]|` +
		`\S+\.go:\d+:\d+: |\S+:\d+:\d+: [a-z]\d{3} |\d+:\d+ +error |\S+:\d+(?::\d+)?: (?:fatal )?error: )`)
	ownFailureWords = anyOf("compilation error", "compilation failure", "compilation failed", "could not compile", "error ts", "error cs", "syntaxerror", "assertionerror",
		"assertionfailederror", "nullpointerexception", "<<< failure!", "there are test failures", "there were failing tests", "test result: failed", "undefined reference to",
		"would reformat", "modulenotfounderror")
	serverStatus = regexp.MustCompile(`\b(?:status(?: code)?|http(?: error)?|error|code(?: is)?|returned|responded with|response|got)[:= ]+(?:50[0234]|429)\b`)
	clientStatus = regexp.MustCompile(`\b(?:status(?: code)?|http|error|returned)[:= ]+40[134]\b`)
	loopback     = anyOf("localhost", "127.0.0.1", "[::1]")
	// testOutput is a line that a test logged, a traced command, or a passing test's title.
	testOutput = regexp.MustCompile(`^(?:\S+_test\.go:\d+: |\++ |\$ |✓|✔|ok \d|at \S+\(\S+\)$)`)
)

// Read reads a log, in time linear in its length.
func Read(log string) Log {
	var l Log
	var r reader
	number := 0
	for line := range strings.Lines(log) {
		number++
		line = text.Ends(text.Clean(strings.TrimRight(line, "\r\n")), longestLine)
		lower := strings.ToLower(line)
		lower = strings.TrimSpace(lower[len(linePrefix.FindString(lower)):])
		l.take(&r, Statement{Line: strings.TrimSpace(line), LineNumber: number}, lower)
	}
	l.faults = slices.DeleteFunc(l.faults, func(s Statement) bool { return number-s.LineNumber > ending })
	return l
}

// reader remembers the transfer that the last few lines were about.
type reader struct {
	until            int
	image, wellKnown bool
}

func (l *Log) take(r *reader, s Statement, line string) {
	switch {
	case testOutput.MatchString(line):
		return
	case ownFailure.MatchString(line) && !has(line, transfer) || has(line, ownFailureWords):
		l.broken = true
		return
	case has(line, echo):
		return
	case has(line, warning) || strings.HasPrefix(line, "w: "):
		return
	}
	image := has(line, imageTransfer)
	if image || has(line, transfer) && !strings.Contains(line, ".go: ") {
		*r = reader{until: s.LineNumber + nearby, image: image, wellKnown: s.LineNumber <= r.until && r.wellKnown || has(line, wellKnownHost)}
	}
	if has(line, changesFault) || s.LineNumber <= r.until && clientStatus.MatchString(line) {
		l.faults, r.until = nil, 0 // Whatever went wrong before, the job got as far as this.
		return
	}
	if s.Cause = r.fault(line, s.LineNumber); s.Cause != "" {
		l.faults = append(l.faults[max(len(l.faults)-kept, 0):], s)
	} else if has(line, recovery) && !strings.Contains(line, "not ") {
		// Clean-up goes well after a runner is lost or its disk is full, which mends neither.
		l.faults = slices.DeleteFunc(l.faults, func(f Statement) bool { return isRemote(f.Cause) })
	} else if len(l.reports) < kept && reportsOutage(line) {
		s.Cause = evidence.Outage
		l.reports = append(l.reports, s)
	}
}

func isRemote(c evidence.Cause) bool {
	return c != evidence.DiskFull && c != evidence.OutOfMemory && c != evidence.LostRunner
}

// fault returns the cause that the line testifies to, if any.
func (r *reader) fault(line string, number int) evidence.Cause {
	transferring := number <= r.until && !has(line, loopback)
	var cause evidence.Cause
	for _, row := range catalogue {
		if row.weight == inTransfer && !transferring || !has(line, row.says) {
			continue
		}
		if row.says == unknownName && !r.wellKnown && !has(line, wellKnownHost) {
			return ""
		}
		cause = row.cause
		break
	}
	if cause == "" && transferring && serverStatus.MatchString(line) {
		cause = evidence.Outage
	}
	if transferring && r.image && (cause == evidence.Network || cause == evidence.Outage) {
		return evidence.ImagePull
	}
	return cause
}

// Explain returns the testimony that explains the failure, if there is any.
func (l Log) Explain(failure evidence.Result) (Statement, bool) {
	said := words(failure)
	if failure.Name == "" && (said == "" || silentDeath.MatchString(said)) {
		if l.broken || len(l.faults) == 0 {
			return Statement{}, false
		}
		return l.faults[len(l.faults)-1], true
	}
	if blamesCode(said) {
		return Statement{}, false
	}
	for _, row := range catalogue {
		if row.weight == anywhere && has(said, row.says) && !strings.Contains(said, "/dev/full") {
			return Statement{Cause: row.cause, Line: text.Line(lineWith(failure, row.says), longestLine)}, true
		}
	}
	if failure.Name == "" { // A build's or set-up's output is the tools speaking.
		if s, ok := Read(failure.Message + "\n" + failure.Stack).Explain(evidence.Result{}); ok {
			s.LineNumber = 0
			return s, true
		}
	}
	if !IsSymptom(failure) {
		return Statement{}, false
	}
	for _, s := range slices.Concat(l.faults, l.reports) {
		// A log repeats what its tests said, and a failure is no witness for itself.
		if s.Cause != evidence.ImagePull && !repeats(s.Line, failure) {
			return s, true
		}
	}
	return Statement{}, false
}

// IsSymptom reports whether the failure reads like one of the infrastructure:
// a connection, a name, a 5xx, a full disk. A defect can read so too.
func IsSymptom(failure evidence.Result) bool {
	said := words(failure)
	return (has(said, symptom) || gatewayStatus.MatchString(said)) && !blamesCode(said)
}

var (
	silentDeath   = regexp.MustCompile(`^(?:exit (?:status|code) \d+|signal: (?:killed|terminated))$`)
	gatewayStatus = regexp.MustCompile(`\b(?:status(?: code)?|http(?: error)?|error|returned|responded with)[:= ]+50[234]\b`)
	codeFault     = anyOf("nil pointer", "nullpointer", "nullreference", "typeerror", "index out of", "data race", "not equal", "to equal", "mismatch")
)

func blamesCode(said string) bool {
	return has(said, echo) || has(said, codeFault) || has(said, ownFailureWords)
}

// words returns what the failure said, without the output that came with it.
func words(failure evidence.Result) string {
	said := strings.TrimSpace(failure.Message)
	if said == "" {
		said = strings.TrimSpace(failure.Stack)
	}
	return strings.ToLower(text.Clean(text.Head(said, longestLine)))
}

func lineWith(failure evidence.Result, p phrases) string {
	for line := range strings.Lines(failure.Message + "\n" + failure.Stack) {
		if has(strings.ToLower(line), p) {
			return line
		}
	}
	return failure.Message
}

func repeats(line string, failure evidence.Result) bool {
	tail := line[max(len(line)-40, 0):]
	first, _, _ := strings.Cut(strings.TrimSpace(failure.Message), "\n")
	return strings.Contains(failure.Message, tail) || strings.Contains(failure.Stack, tail) || first != "" && strings.Contains(line, first)
}
