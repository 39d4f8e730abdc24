// Package junit reads JUnit XML in the dialects of Surefire, Gradle, pytest,
// gotestsum, Jest, Ginkgo, TestNG, nextest and others, and keeps their retries.
package junit

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"regexp"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
)

// Read returns every attempt in the report, those of one test in the order in
// which they ran. With an error, the run holds what was read before it and is
// marked incomplete. The JUnit XML that flakewarden itself writes is refused.
func Read(ctx context.Context, r io.Reader) (evidence.Run, error) {
	p := parser{xml: parse.NewXML(ctx, r), source: parse.SourceOf(r)}
	err := p.xml.Read("JUnit XML", []string{"testsuites", "testsuite"}, p.readRoot)
	err = cmp.Or(p.refusal(), err)
	results := p.Results()
	if results != nil {
		p.retriesBefore = map[int32][]*evidence.Result{}
		for _, s := range p.retrying {
			p.placeGoRetries(s, results) // Settling takes the names from tests that were lost.
		}
		p.settle(results)
		results = p.withGoRetries(results)
	}
	return p.Run(results, err)
}

type parser struct {
	parse.Builder
	xml           *parse.XML
	source        *parse.Source
	suites        []*suite // those with a failure, or with failures to infer
	skipping      []*suite // those with a skip that may be TestNG's
	class         string   // the last classname, which the next testcase mostly shares
	classSpelling string
	output        parse.Output
	sampled       bool   // it repeats a test for each project or round, and never for a retry
	unreached     int    // files of Vitest
	faults        int    // elements that stand for a failed attempt, and totals already found to lack one
	goVersion     string // of the last suite that gave one
	roots, judged int    // root elements: all, and those that flakewarden wrote

	retrying      []*suite // those in which a Go test retried itself
	retriesSize   parse.Size
	retriesBefore map[int32][]*evidence.Result // by the index of the testcase's own attempt
}

// suite is a testsuite or testsuites element, with the marks of its producer.
type suite struct {
	name, file, variant string
	cases               []span
	failed              []*failedCase
	skipped             map[int]*fault // why, by the index in cases
	retries             []goRetry
	log                 string

	hasID, hasHost  bool
	emptyProperties bool
	properties      int
	goVersion       string
	totalTests      int
	skips           int
}

// span is the attempts of one testcase, as indexes into the run's results.
type span struct{ first, last int32 }

var script = regexp.MustCompile(`\.[cm]?[jt]sx?$`)

func (p *parser) readRoot([]byte) {
	p.roots++
	if string(p.xml.AttrBytes("name")) == parse.JudgedName {
		p.judged++
		return
	}
	p.readSuite(&suite{})
}

var errMerged = fmt.Errorf("%w: it has suites that flakewarden wrote, for a run that is judged already; "+
	"merge only the reports that the tests wrote", parse.ErrFormat)

// refusal returns the error for a file that holds flakewarden's own output, or nil.
func (p *parser) refusal() error {
	switch p.judged {
	case 0:
		return nil
	case p.roots:
		return parse.ErrJudged
	}
	return errMerged
}

func (p *parser) readSuite(parent *suite) {
	x := p.xml
	s := &suite{
		name:    cmp.Or(parse.Name(x.Attr("name")), parent.name),
		file:    cmp.Or(parse.Name(x.Attr("file")), parent.file),
		hasID:   x.AttrBytes("id") != nil,
		hasHost: x.AttrBytes("hostname") != nil,

		totalTests: parse.Total(x.Attr("tests")),
	}
	p.source.NoteTime(x.Attr("timestamp"))
	failures, errors, before := parse.Total(x.Attr("failures")), parse.Total(x.Attr("errors")), p.faults
	// Playwright has a suite for each file and project, and gives the project as the host.
	if parent.hasID && !s.hasID && s.hasHost && script.MatchString(s.name) {
		s.variant = parse.Name(x.Attr("hostname"))
	}
	var log parse.Output
	x.Children(func(name []byte) { p.readSuiteChild(s, name, &log) })
	p.source.LikeGradles = p.source.LikeGradles || s.likeGradles()
	if s.goVersion == "" && listsBuildFailures(p.goVersion) {
		errors = 0
	}
	p.sampled = p.sampled || s.isNextestStress()
	if parent.name == "vitest tests" {
		p.sampled = true
		if len(s.cases) == 0 {
			p.unreached++ // It fails a file that has no tests, and leaves one empty that it never got to.
		}
	}
	p.checkTotal(s, failures+errors, p.faults-before)
	if len(s.retries) > 0 {
		p.retrying = append(p.retrying, s)
	}
	if len(s.failed) > 0 {
		s.log = log.String()
	}
	if len(s.failed) > 0 || s.isPytest() && len(s.cases) > 0 {
		p.suites = append(p.suites, s)
	}
}

func (p *parser) readSuiteChild(s *suite, name []byte, log *parse.Output) {
	switch string(name) {
	case "testcase":
		p.readCase(s)
	case "testsuite", "testsuites":
		p.readSuite(s)
	case "error", "failure":
		c := testcase{Test: evidence.Test{Suite: s.name, Variant: s.variant}, file: s.file, ofSuite: true}
		c.faults = []fault{p.readFault(s)}
		p.addCase(s, &c)
	case "properties":
		p.readProperties(s)
	case "system-out", "system-err":
		p.xml.Content(func(piece []byte) { log.Add(p.cutGoRetries(s, piece)) }, nil)
	default:
		p.xml.Children(func(name []byte) { p.readStray(s, name) })
	}
	p.xml.Stop(p.Err())
}

// readStray looks for tests under an element that JUnit XML does not have.
func (p *parser) readStray(s *suite, name []byte) {
	switch string(name) {
	case "testcase":
		p.readCase(s)
	case "testsuite":
		p.readSuite(s)
	default:
		p.xml.Children(func(name []byte) { p.readStray(s, name) })
	}
	p.xml.Stop(p.Err())
}

func (p *parser) readProperties(s *suite) {
	p.xml.Children(func([]byte) {
		s.properties++
		switch string(p.xml.AttrBytes("name")) {
		case parse.JudgedProperty:
			p.xml.Stop(errMerged)
		case "go.version":
			s.goVersion = cmp.Or(p.xml.Attr("value"), "unknown")
			p.goVersion = s.goVersion
		}
	})
	s.emptyProperties = s.properties == 0
}

func (s *suite) likeGradles() bool { return s.emptyProperties && s.hasHost }

func (s *suite) isPlaywright() bool { return s.variant != "" }
