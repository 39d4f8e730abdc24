package parse

import (
	"bytes"
	"iter"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

var (
	goFraming = regexp.MustCompile(`^(?:=== (?:RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS)\b|` +
		`\s*--- (?:PASS|FAIL|SKIP|BENCH): |(?:PASS|FAIL)$|(?:FAIL|ok  ?)\t|coverage: |-test\.shuffle )`)
	goCrash = regexp.MustCompile(`(?m)^(?:panic: |fatal error: |SIG[A-Z]+: )`)
	goTrace = regexp.MustCompile(`(?m)^(?:goroutine \d+ .*\[|runtime stack:)`)
)

// GoSaid returns a Go test's output without the lines that frame it, and
// without the indent that the testing package adds.
func GoSaid(output string) string {
	var said strings.Builder
	indent := ""
	for line := range strings.Lines(output) {
		if goFraming.MatchString(strings.TrimSuffix(line, "\n")) {
			continue
		}
		if indent == "" && strings.HasPrefix(line, "    ") {
			indent = line[:len(line)-len(strings.TrimLeft(line, " "))]
		}
		said.WriteString(strings.TrimPrefix(line, indent))
	}
	return strings.TrimSpace(said.String())
}

// GoCrash returns the end of said from where the runtime reports a panic or a
// fatal error with its trace, or "".
func GoCrash(said string) string {
	if !strings.Contains(said, "goroutine ") && !strings.Contains(said, "runtime stack:") {
		return "" // This spares most output the far slower patterns.
	}
	if at := goCrash.FindStringIndex(said); at != nil && goTrace.MatchString(said[at[0]:]) {
		return said[at[0]:]
	}
	return ""
}

// GoAborted reports whether said shows a subtest that stopped its parent, so
// that its siblings never ran.
func GoAborted(said string) bool {
	return strings.Contains(said, "test executed panic(nil) or runtime.Goexit")
}

// ExplainGo is [Explain] for what a Go test said. A race report or a panic
// becomes the message, ahead of whatever was logged before it.
func ExplainGo(res *evidence.Result, said string) {
	if i := strings.Index(said, RaceMarker); i >= 0 {
		report, _, _ := strings.Cut(said[i:], "\n==================")
		Explain(res, report, Join(said[i:], strings.TrimRight(said[:i], "=\n")))
		return
	}
	if crash := GoCrash(said); crash != "" {
		trace := goTrace.FindStringIndex(crash)[0]
		Explain(res, crash[:trace], Join(crash[trace:], said[:len(said)-len(crash)]))
		return
	}
	if len(said) > MaxMessageBytes { // Cutting it must not lose an error between the logs.
		Explain(res, symptom.WithoutLogs(evidence.Result{Message: said}), said)
		return
	}
	Explain(res, said, "")
}

// GoParents yields the names that a Go subtest may be nested in, innermost first.
func GoParents(name string) iter.Seq[string] {
	return func(yield func(string) bool) {
		parent, ok := evidence.Test{Name: name}.Parent()
		for ok && yield(parent.Name) {
			parent, ok = parent.Parent()
		}
	}
}

// GoOutput is an [Output] for one Go test. Once that is long, it drops what loggers
// print, so that an error is not lost between logs when the middle is cut.
type GoOutput struct {
	Output
	// dropped is 1 more than the indent of the log that was just dropped, or 0.
	dropped int
}

// Add appends one line, or a part of one.
func (o *GoOutput) Add(line []byte) {
	if len(o.kept) > MaxStackBytes {
		indent := len(line) - len(bytes.TrimLeft(line, " "))
		if goesOn := o.dropped > 1 && indent >= o.dropped; goesOn {
			return
		}
		if o.dropped = 0; bytes.HasSuffix(line, []byte("\n")) && symptom.IsLog(string(line)) {
			o.dropped = indent + 1
			return
		}
	}
	o.Output.Add(line)
}

// Reset empties o and keeps its space.
func (o *GoOutput) Reset() {
	o.Output.Reset()
	o.dropped = 0
}
