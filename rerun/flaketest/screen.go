package flaketest

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/rerun/internal/goout"
)

// screen writes lines in the form that go test asked for. It is safe for concurrent use.
type screen struct {
	pkg string
	// verbosity is the value of -test.v: "test2json", "true" or "false".
	verbosity string

	mu sync.Mutex
	w  io.Writer
	// Without -v, what a test logs shows only if it fails, so the lines wait here as events.
	waiting bytes.Buffer
	events  *goout.Encoder
	// speaker is the test that the latest line was about, and midLine whether the latest line has no end.
	speaker string
	midLine bool
	// inLog is whether the latest line was one that a test logged.
	inLog bool
}

func newScreen(w io.Writer, pkg, verbosity string) *screen {
	s := &screen{w: w, pkg: pkg, verbosity: verbosity}
	s.events = goout.NewEncoder(&s.waiting, pkg, time.Time{})
	return s
}

// say adds a line as package testing would write it.
func (s *screen) say(marked string) { s.add(goout.Marked(marked + "\n")) }

var logStart = regexp.MustCompile(`^    \S.*:\d+: `)

// relay adds a line of the tests' own. What they print, and do not log, shows at once in any form.
func (s *screen) relay(line goout.Line) {
	const logIndent = "        "
	s.inLog = logStart.MatchString(line.Text) || s.inLog && strings.HasPrefix(line.Text, logIndent)
	if s.verbosity != "false" || line.Action != "" || s.inLog {
		s.add(line)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.write(line.Text)
}

func (s *screen) add(line goout.Line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch marked := line.Action != ""; {
	case s.verbosity == "false":
		s.events.Add(line)
	case s.verbosity == "test2json" && marked:
		s.write(goout.Marker + line.Text)
	case s.verbosity == "test2json":
		s.write(line.Text)
	case line.Action != "name": // People need a test's name only where its lines follow another's.
		if !marked && line.Test != "" && line.Test != s.speaker {
			s.write("=== NAME  " + line.Test + "\n")
		}
		s.write(line.Text)
		s.speaker = line.Test
	}
}

func (s *screen) write(text string) {
	_, _ = io.WriteString(s.w, text) // With nobody to read it, the exit code still counts.
	s.midLine = !strings.HasSuffix(text, "\n")
}

// note shows a sentence at once. It may be untrusted.
func (s *screen) note(sentence string) {
	if s.verbosity == "test2json" {
		s.say("=== NAME  ")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.midLine {
		s.write("\n")
	}
	s.write(render.Note(sentence))
}

// Write makes a note of each record of a logger.
func (s *screen) Write(record []byte) (int, error) {
	s.note(string(record))
	return len(record), nil
}

// end shows the lines that wait.
func (s *screen) end(passed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.events.End(passed)
	goout.Printer{Streams: true}.Show(s.w, &s.waiting)
}
