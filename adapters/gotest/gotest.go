// Package gotest reads the output of `go test -json`, with any reruns that
// gotestsum added to it.
package gotest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Read returns every attempt in the stream. Lines that are not events are
// passed over. A stream that shows lost tests, or just stops, gives a run that
// is marked incomplete, and no error. With an error, the run holds what was
// read before it.
func Read(ctx context.Context, r io.Reader) (evidence.Run, error) {
	s := stream{source: parse.SourceOf(r), open: map[string]*packageRun{}, builds: map[string]*build{}}
	err := parse.NewInput(ctx, r).Lines(func(_ int, line []byte) bool {
		// JSON has no bare carriage return, so one always ends a line.
		for part := range bytes.SplitSeq(line, []byte("\r")) {
			if s.line(bytes.TrimSpace(part)); s.Err() != nil || s.crowded() {
				return false
			}
		}
		return true
	})
	switch {
	case err != nil:
	case s.crowded():
		err = errCrowded
	case !s.recognized && s.chatter.String() == "":
		err = parse.ErrEmpty
	case !s.recognized:
		err = fmt.Errorf("%w: it has no event of `go test -json`, and says %q",
			parse.ErrFormat, text.Line(s.chatter.String(), 200))
	}
	return s.finish(err)
}

// maxTracked bounds the package runs, builds and running tests held at once.
const maxTracked = 1_000_000

var errCrowded = fmt.Errorf("%w: it has over %d packages and unfinished tests; split it into shards",
	parse.ErrTooLarge, maxTracked)

type stream struct {
	parse.Builder
	source     *parse.Source
	event      parse.GoEvent
	recognized bool
	midLine    bool         // the last line is the start of an event
	midBuild   bool         // the last event is what a compiler said
	chatter    parse.Output // lines that are not events
	open       map[string]*packageRun
	last       *packageRun // spares most events a look-up
	runs       []*packageRun
	builds     map[string]*build
	running    int
	spare      []*test
}

// build is the compiler's work on one import path.
type build struct {
	output        parse.Output
	failed, named bool
}

func (s *stream) crowded() bool { return len(s.runs)+len(s.builds)+s.running > maxTracked }

func (s *stream) line(line []byte) {
	if len(line) == 0 {
		return
	}
	s.midLine = false
	if s.event.Parse(line) {
		s.handle(&s.event)
		return
	}
	// Standard error that shares the pipe, or a log's time stamp, can lead an event.
	for _, start := range []string{`{"Time":"`, `{"Action":"`} {
		if i := bytes.LastIndex(line, []byte(start)); i > 0 && s.event.Parse(line[i:]) {
			s.handle(&s.event)
			return
		}
	}
	s.midLine = line[0] == '{' && line[len(line)-1] != '}'
	s.plainLine(line)
}

var failedBeforeTests = regexp.MustCompile(`^FAIL\s+(\S+)\s+\[(build|setup) failed\]`)

// plainLine takes a line that is no event. Before Go 1.24, build failures were such lines.
func (s *stream) plainLine(line []byte) {
	m := failedBeforeTests.FindSubmatch(line)
	if m == nil {
		if line[0] == '#' {
			s.chatter.Reset() // The compiler starts on another package.
		}
		s.chatter.Add(line)
		s.chatter.AddString("\n")
		return
	}
	s.recognized = true
	s.failBuild(parse.Name(string(m[1])), parse.Join(s.chatter.String(), string(line)))
	s.chatter.Reset()
}

// failBuild adds a run of the package that got no further than its build.
func (s *stream) failBuild(name, output string) {
	p := &packageRun{name: name, lost: "did not build", ended: true}
	s.runs = append(s.runs, p)
	s.failPackage(p, output)
}

func (s *stream) handle(e *parse.GoEvent) {
	switch string(e.Action) {
	case "output":
		s.output(s.packageRun(e.Package), e)
	case "run":
		if len(e.Test) > 0 {
			s.test(s.packageRun(e.Package), e.Test).started = true
		}
	case "pass":
		s.end(e, evidence.Pass)
	case "fail":
		s.end(e, evidence.Fail)
	case "skip":
		s.end(e, evidence.Skip)
	case "start":
		if p := s.open[string(e.Package)]; p != nil && len(p.attempts)+len(p.tests) > 0 {
			s.endPackage(p, "", nil)
		}
		s.packageRun(e.Package)
	case "build-output":
		s.build(e.ImportPath).output.Add(e.Output)
	case "build-fail":
		s.build(e.ImportPath).failed = true
	case "attr":
		if parse.IsGoRetried(e.Key) && len(e.Test) > 0 {
			s.addRetried(s.packageRun(e.Package), e)
		}
	case "pause", "cont":
		if p := s.open[string(e.Package)]; p != nil && p.tests[string(e.Test)] != nil {
			p.tests[string(e.Test)].paused = string(e.Action) == "pause"
		}
	case "bench", "artifacts":
	default:
		return // A log line of another program can have an Action too.
	}
	s.recognized = true
	s.midBuild = string(e.Action) == "build-output" && (s.midBuild || bytes.HasPrefix(e.Output, []byte("# ")))
}

func (s *stream) end(e *parse.GoEvent, outcome evidence.Outcome) {
	p := s.packageRun(e.Package)
	switch {
	case len(e.Test) > 0:
		s.endTest(p, s.test(p, e.Test), outcome, parse.Seconds(string(e.Elapsed)))
	case len(e.FailedBuild) > 0:
		s.endPackage(p, outcome, s.build(e.FailedBuild))
	default:
		s.endPackage(p, outcome, nil)
	}
}

func (s *stream) packageRun(name []byte) *packageRun {
	if p := s.last; p != nil && !p.ended && p.key == string(name) {
		return p
	}
	p := s.open[string(name)]
	if p == nil {
		key := string(name)
		p = &packageRun{key: key, name: parse.Name(key), tests: map[string]*test{}}
		s.source.NoteTime(string(s.event.Time))
		s.open[key] = p
		s.runs = append(s.runs, p)
	}
	s.last = p
	return p
}

func (s *stream) build(importPath []byte) *build {
	b := s.builds[string(importPath)]
	if b == nil {
		b = &build{}
		s.builds[string(importPath)] = b
	}
	return b
}

func (s *stream) finish(err error) (evidence.Run, error) {
	for _, p := range s.runs {
		if !p.ended {
			s.endPackage(p, "", nil)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(s.builds)) {
		if b := s.builds[path]; b.failed && !b.named {
			name, _, _ := strings.Cut(path, " ") // "pkg [pkg.test]"
			s.failBuild(parse.Name(name), b.output.String())
		}
	}
	if s.midLine && s.recognized {
		s.Lose("the stream stops in the middle of a line")
	}
	if s.midBuild {
		s.Lose("the stream stops in the middle of a build")
	}
	results := s.Results()
	if results != nil {
		s.settle(results)
		// A cached pass is no new attempt, and so could not make up for the failures that come back with it.
		results = slices.DeleteFunc(results, func(r evidence.Result) bool { return r.Cached && r.Retried })
	}
	return s.Run(results, err)
}

// settle works out what only the whole stream shows.
func (s *stream) settle(results []evidence.Result) {
	for _, p := range s.runs {
		if p.cached {
			for _, i := range p.attempts {
				results[i].Cached = true
			}
		}
	}
	markRepeats(results, s.runs)
	for _, p := range s.runs {
		if p.lost != "" && !p.madeUp {
			s.Lose("%s %s", cmp.Or(p.name, "the test binary"), p.lost)
		}
	}
}
