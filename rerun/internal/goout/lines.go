package goout

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Marker starts each line by which package testing, under -test.v=test2json, says what a test does.
const Marker = "\x16"

// Closing is the Action of the PASS or FAIL that follows the last test.
const Closing = "closing"

// Line is a line of a test binary's output, or a part of a long one.
type Line struct {
	// Text is without the marker.
	Text string
	// Action is what a marked line says, such as "run", "name" or "fail". It is empty for any other.
	Action string
	// Test is the one that the line is about, or that printed it.
	Test string

	seconds    float64
	key, value string
}

// Ends reports whether the line gives a test's outcome.
func (l Line) Ends() bool { return l.Action == "pass" || l.Action == "fail" || l.Action == "skip" }

var (
	update = regexp.MustCompile(`^=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS)(?: +(\S*)(?: (\S+) ?(.*))?)?$`)
	result = regexp.MustCompile(`^ *--- (PASS|FAIL|SKIP): (.+) \(([\d.]+)s\)$`)
)

// Marked reads a line that had the marker. If it says nothing known, it has no Action.
func Marked(text string) Line {
	l := Line{Text: text}
	text = strings.TrimRight(text, "\r\n")
	if m := update.FindStringSubmatch(text); m != nil {
		l.Action, l.Test, l.key, l.value = strings.ToLower(m[1]), m[2], m[3], m[4]
	} else if m := result.FindStringSubmatch(text); m != nil {
		l.Action, l.Test = strings.ToLower(m[1]), m[2]
		l.seconds, _ = strconv.ParseFloat(m[3], 64) // A time is not worth an error.
	} else if text == "PASS" || text == "FAIL" {
		l.Action = Closing
	}
	return l
}

// Lines reads a test binary's output as `go tool test2json` does, which may not be built, or there.
func Lines(r io.Reader) iter.Seq[Line] {
	return func(yield func(Line) bool) {
		in := bufio.NewScanner(r)
		in.Split(splitLines)
		current := ""
		for in.Scan() {
			text, marked := strings.CutPrefix(in.Text(), Marker)
			l := Line{Text: text}
			if marked {
				l = Marked(text)
			}
			if l.Action == "" {
				l.Test = current
			}
			if current = l.Test; !yield(l) {
				return
			}
		}
	}
}

// splitLines ends a line at a marker too: a test may have printed half a line before it.
func splitLines(data []byte, atEOF bool) (n int, line []byte, err error) {
	const longest = bufio.MaxScanTokenSize / 2
	if len(data) == 0 {
		return 0, nil, nil
	}
	n = bytes.IndexByte(data, '\n') + 1
	if n == 0 && (atEOF || len(data) >= longest) {
		n = len(data)
	}
	if n == 0 {
		return 0, nil, nil
	}
	if at := bytes.Index(data[1:n], []byte(Marker)); at >= 0 {
		n = at + 1
	}
	return n, data[:n], nil
}

// Encoder writes lines as the events of one package. It leaves errors to whoever owns the writer.
type Encoder struct {
	out     *json.Encoder
	pkg     string
	pending *Event // a test's end or pause, which follows its lines, such as a panic's after the result
}

// NewEncoder starts the package's events.
func NewEncoder(w io.Writer, pkg string, started time.Time) *Encoder {
	e := &Encoder{out: json.NewEncoder(w), pkg: pkg}
	e.write(Event{Time: started, Action: "start"})
	return e
}

// Add writes the line's events.
func (e *Encoder) Add(l Line) {
	if l.Action != "" {
		e.flush()
	}
	switch {
	case l.Action == "name":
		return
	case l.Ends(), l.Action == "pause":
		e.pending = &Event{Action: l.Action, Test: l.Test, Elapsed: l.seconds}
	case l.Action != "" && l.Action != Closing:
		e.write(Event{Action: l.Action, Test: l.Test, Key: l.key, Value: l.value})
	}
	e.write(Event{Action: "output", Test: l.Test, Output: l.Text})
	if l.Action == "pause" {
		e.flush()
	}
}

// End writes the lines that the go command would add, and the package's outcome.
func (e *Encoder) End(passed bool, lines ...string) {
	e.flush()
	for _, line := range lines {
		e.write(Event{Action: "output", Output: line + "\n"})
	}
	if passed {
		e.write(Event{Action: "pass"})
	} else {
		e.write(Event{Action: "fail"})
	}
}

func (e *Encoder) flush() {
	if e.pending != nil {
		e.write(*e.pending)
		e.pending = nil
	}
}

func (e *Encoder) write(event Event) {
	event.Package = e.pkg
	_ = e.out.Encode(event)
}
