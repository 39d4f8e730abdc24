package goout

import (
	"bufio"
	"io"
	"regexp"
	"strings"
)

// Printer turns the events of `go test -json` back into what go test prints without that flag.
type Printer struct {
	Raw, Verbose bool
	Streams      bool // output of passing packages shows too, as in a run with no package list
}

// Show writes the events as they come.
func (p Printer) Show(w io.Writer, stdout io.Reader) {
	if p.Raw {
		_, _ = io.Copy(w, stdout)
		return
	}
	in, out := bufio.NewReaderSize(stdout, 64<<10), bufio.NewWriter(w)
	packages, failed := map[string]*printedPackage{}, false
	Events(in, func(e Event) {
		pkg := packages[e.Package]
		if pkg == nil {
			pkg = &printedPackage{running: map[string]*printedTest{}}
			packages[e.Package] = pkg
		}
		ends := e.Test == "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip")
		failed = failed || ends && e.Action == "fail"
		switch {
		case e.Package == "":
			_, _ = out.WriteString(e.Output)
		case ends:
			pkg.flush(out, e.Action == "fail" || p.Streams || p.Verbose)
			delete(packages, e.Package)
		case p.Verbose, strings.HasPrefix(e.Test, "Benchmark"), p.Streams && strings.HasPrefix(e.Test, "Fuzz"):
			pkg.addVerbose(out, e, len(packages) == 1)
		default:
			pkg.add(e, p.Streams)
		}
		if in.Buffered() == 0 {
			_ = out.Flush()
		}
	})
	for _, pkg := range packages {
		pkg.flush(out, true)
	}
	if failed && !p.Streams {
		_, _ = out.WriteString("FAIL\n")
	}
	_ = out.Flush()
}

// printedPackage holds a package's output until it is known how much of it to show.
type printedPackage struct {
	lines   []string
	running map[string]*printedTest
	order   []*printedTest
}

type printedTest struct {
	name, heading string
	lines         []string // its own, then those of its failed subtests
}

// addVerbose shows a line at once unless that would mix packages.
func (p *printedPackage) addVerbose(out *bufio.Writer, e Event, only bool) {
	if p.lines = append(p.lines, e.Output); only {
		p.flush(out, true)
	}
}

func (p *printedPackage) add(e Event, keepPassed bool) {
	if e.Test == "" {
		if strings.HasPrefix(e.Output, "FAIL") {
			p.abandon()
		}
		if e.Output != "" {
			p.lines = append(p.lines, e.Output)
		}
		return
	}
	t := p.running[e.Test]
	if t == nil {
		t = &printedTest{name: e.Test}
		p.running[e.Test], p.order = t, append(p.order, t)
	}
	switch line := strings.TrimLeft(e.Output, " "); {
	case e.Action == "fail":
		p.end(t)
	case e.Action == "pass", e.Action == "skip":
		for _, line := range t.lines {
			if keepPassed && !strings.HasPrefix(line, "    ") { // Printed, and not logged.
				p.lines = append(p.lines, line)
			}
		}
		t.lines = nil
		delete(p.running, e.Test)
	case strings.HasPrefix(line, "--- FAIL: "+e.Test+" "):
		t.heading = line
		p.end(t)
		p.running[e.Test] = t // A panic's trace follows the heading.
	case line != "" && !framing.MatchString(line):
		t.lines = append(t.lines, e.Output)
	}
}

var framing = regexp.MustCompile(`^(=== (RUN|PAUSE|CONT|NAME|ATTR|ARTIFACTS) |--- (PASS|SKIP): )`)

// end moves a failed test's lines under its parent, or else to the package.
func (p *printedPackage) end(t *printedTest) {
	lines := t.lines
	if t.heading != "" {
		lines = append([]string{t.heading}, lines...)
	}
	t.heading, t.lines = "", nil
	delete(p.running, t.name)
	for name := t.name; strings.Contains(name, "/"); {
		name = name[:strings.LastIndex(name, "/")]
		if parent := p.running[name]; parent != nil {
			for _, line := range lines {
				parent.lines = append(parent.lines, "    "+line)
			}
			return
		}
	}
	p.lines = append(p.lines, lines...)
}

// abandon shows what was said by tests that never ended, such as the trace of a time-out.
func (p *printedPackage) abandon() {
	for _, t := range p.order {
		p.lines = append(p.lines, t.lines...)
	}
	p.order = nil
	clear(p.running)
}

// flush writes all lines, or only the last, which sums the package up.
func (p *printedPackage) flush(out *bufio.Writer, all bool) {
	if all {
		p.abandon()
	} else {
		p.lines = p.lines[max(len(p.lines)-1, 0):]
	}
	for _, line := range p.lines {
		_, _ = out.WriteString(line)
	}
	p.lines = nil
}
