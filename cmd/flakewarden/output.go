package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/markdown"
	"github.com/flakewarden/flakewarden/internal/present"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// markdownLimit keeps the output within what GitHub takes as a step's summary.
const markdownLimit = 1_000_000

// show writes the assessment in the format, and returns its exit code as an error unless that is 0.
func (a *app) show(format string, assessment *flakewarden.Assessment) error {
	var err error
	switch format {
	case "json":
		err = a.writeJSON(assessment)
	case "markdown":
		_, err = io.WriteString(a.stdout, markdown.Assessment(assessment, markdownLimit))
	default:
		p := newPage(a.stdout)
		p.assessment(assessment)
		_, err = io.WriteString(a.stdout, p.String())
	}
	if code := assessment.ExitCode(); err == nil && code != 0 {
		return exitCode(code)
	}
	return err
}

// style is a terminal's code for a colour or a weight.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
	blue   style = "1;34"
)

// page gathers text for people, in colour only if it goes to a terminal.
type page struct {
	strings.Builder
	colour bool
	width  int // 0 leaves long lines whole, as a log is best searched
}

func newPage(w io.Writer) *page {
	p := &page{}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		p.colour = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		p.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return p
}

func (p *page) paint(s style, content string) string {
	if !p.colour {
		return content
	}
	return "\x1b[" + string(s) + "m" + content + "\x1b[0m"
}

// row writes one line of untrusted text under a short heading.
func (p *page) row(heading, line string) {
	fmt.Fprintf(p, "    %s %s\n", p.paint(faint, fmt.Sprintf("%-5s", heading)), escape.Inert(line))
}

// message writes what a test said. It keeps the spacing, by which diffs point at
// a column, and both ends, since tests often log first and fail last.
func (p *page) message(message string) {
	const eachEnd, longest = 5, 500
	var lines []string
	for line := range strings.Lines(text.Clean(message)) {
		if line = strings.TrimRightFunc(line, unicode.IsSpace); line != "" {
			lines = append(lines, strings.ReplaceAll(line, "\t", "    "))
		}
	}
	if left := len(lines) - 2*eachEnd; left > 1 {
		lines = slices.Replace(lines, eachEnd, eachEnd+left, fmt.Sprintf("… %d more lines …", left))
	}
	heading := "said"
	for _, line := range lines {
		if runes := []rune(line); len(runes) > longest {
			line = string(runes[:longest]) + "…"
		}
		p.row(heading, line)
		heading = ""
	}
}

// item writes untrusted text under a short heading, wrapped to the terminal.
func (p *page) item(heading, content string) {
	const margin = 10
	line := ""
	flush := func() {
		p.row(heading, line)
		heading, line = "", ""
	}
	for word := range strings.FieldsSeq(plain(content)) {
		if line != "" && p.width > 4*margin && margin+len(line)+1+len(word) > p.width {
			flush()
		}
		line = strings.TrimSpace(line + " " + word)
	}
	flush()
}

func (p *page) assessment(a *flakewarden.Assessment) {
	groups := present.Groups(a.Verdicts)
	for i, group := range groups {
		if blocking := group[0].Blocking; i == 0 || blocking != groups[i-1][0].Blocking {
			heading := "Not blocking"
			if blocking {
				heading = "Blocking"
			}
			fmt.Fprintf(p, "%s\n\n", p.paint(bold, heading))
		}
		p.group(group)
	}
	if a.Incomplete != "" {
		fmt.Fprintf(p, "%s %s\n\n", p.paint(red, "The run is incomplete:"), plain(a.Incomplete))
	}
	colour := map[flakewarden.Status]style{flakewarden.Green: green, flakewarden.Retryable: yellow, flakewarden.Red: red}[a.Status]
	fmt.Fprintf(p, "%s %s\n", p.paint(colour, present.Headline(a)+"."), p.paint(faint, fmt.Sprintf("Run %s, %s.", plain(a.Run), present.Tally(a.Counts))))
}

func (p *page) group(group []evidence.Verdict) {
	const testsShown = 5
	v := group[0]
	label, cause := present.Kind(v)
	colour := map[evidence.Label]style{evidence.RealDefect: red, evidence.Flaky: yellow, evidence.Environment: blue}[v.Label]
	fmt.Fprintf(p, "  %s  %s", p.paint(colour, strings.ToUpper(label)), p.paint(bold, plain(v.Test().String())))
	if cause != "" {
		fmt.Fprintf(p, "  %s", p.paint(faint, "("+plain(cause)+")"))
	}
	p.WriteString("\n")

	var others []string
	for _, other := range group[1:min(len(group), testsShown)] {
		others = append(others, other.Test().String())
	}
	if more := len(group) - testsShown; more > 0 {
		others = append(others, fmt.Sprintf("and %d more (--format json lists all)", more))
	}
	step, command := present.Next(v)
	p.items("also", others)
	p.message(v.Message)
	p.items("why", v.Reasons)
	p.item("next", step+" "+command)
	p.WriteString("\n")
}

func (p *page) items(heading string, contents []string) {
	for _, content := range contents {
		p.item(heading, content)
		heading = ""
	}
}
