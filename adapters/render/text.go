package render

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
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/ansi"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// Terminal says where text will be shown. The zero value suits a file or a log.
type Terminal struct {
	Colour bool
	// Width is the column at which reasons wrap. Zero leaves long lines whole, as a log is best searched.
	Width int
}

// TerminalOf returns the terminal that w writes to, or the zero value if it
// writes to none. $NO_COLOR and TERM=dumb turn the colour off.
func TerminalOf(w io.Writer) Terminal {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return Terminal{}
	}
	width, _, _ := term.GetSize(int(file.Fd())) // It is zero on an error.
	return Terminal{Colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb", Width: width}
}

// Text returns the assessment for people to read: each group of failures with
// its reasons and what to do next, and last the headline.
func Text(a *flakewarden.Assessment, t Terminal) string {
	p := &page{Painter: ansi.Painter(t.Colour), width: t.Width}
	groups := Groups(a.Verdicts)
	for i, group := range groups {
		if i == 0 || group[0].Blocking != groups[i-1][0].Blocking {
			fmt.Fprintf(p, "%s\n\n", p.Paint(ansi.Bold, effect(group[0])))
		}
		p.group(group)
	}
	if a.Incomplete != "" {
		fmt.Fprintf(p, "%s %s\n\n", p.Paint(ansi.Red, "The run is incomplete:"), escape.Line(a.Incomplete))
	}
	colours := map[flakewarden.Status]ansi.Style{
		flakewarden.Green: ansi.Green, flakewarden.Retryable: ansi.Yellow, flakewarden.Red: ansi.Red,
	}
	counts := fmt.Sprintf("Run %s, %s.", escape.Line(a.Run), Tally(a.Counts))
	fmt.Fprintf(p, "%s %s\n", p.Paint(colours[a.Status], Headline(a)+"."), p.Paint(ansi.Faint, counts))
	return p.String()
}

type page struct {
	strings.Builder
	ansi.Painter
	width int
}

func (p *page) group(group []evidence.Verdict) {
	const testsShown = 5
	v := group[0]
	colours := map[evidence.Label]ansi.Style{
		evidence.RealDefect: ansi.Red, evidence.Flaky: ansi.Yellow, evidence.Environment: ansi.Blue,
	}
	label := p.Paint(colours[v.Label], strings.ToUpper(escape.Line(Label(v))))
	fmt.Fprintf(p, "  %s  %s", label, p.Paint(ansi.Bold, escape.Line(v.Test().String())))
	if detail := Detail(v); detail != "" {
		fmt.Fprintf(p, "  %s", p.Paint(ansi.Faint, "("+escape.Line(detail)+")"))
	}
	p.WriteString("\n")

	var others []string
	for _, other := range group[1:min(len(group), testsShown)] {
		others = append(others, text.Join(" - ", other.Test().String(), whereabouts(other)))
	}
	if more := len(group) - testsShown; more > 0 {
		others = append(others, fmt.Sprintf("and %d more (--format json lists all)", more))
	}
	if where := whereabouts(v); where != "" {
		p.item("test", where)
	}
	p.items("also", others)
	p.message(v.Message)
	p.items("why", v.Reasons)
	if v.Reproduce != "" { // It is not wrapped, so that it can be copied.
		p.row("fails", escape.SpelledOut(v.Reproduce))
	}
	p.items("next", steps(group))
	p.WriteString("\n")
}

// message writes what a test said. It keeps the spacing, by which diffs point at
// a column, and both ends, since tests often log first and fail last.
func (p *page) message(message string) {
	const eachEnd, longest = 5, 500
	var lines []string
	for line := range strings.Lines(text.Clean(message)) {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if line != "" {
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

func (p *page) items(heading string, contents []string) {
	for _, content := range contents {
		p.item(heading, content)
		heading = ""
	}
}

// item writes untrusted text under a short heading, wrapped to the terminal.
func (p *page) item(heading, content string) {
	const margin = 10
	line := ""
	for word := range strings.FieldsSeq(escape.Line(content)) {
		if line != "" && p.width > 4*margin && margin+len(line)+1+len(word) > p.width {
			p.row(heading, line)
			heading, line = "", ""
		}
		line = strings.TrimSpace(line + " " + word)
	}
	p.row(heading, line)
}

// row writes one line of untrusted text under a short heading.
func (p *page) row(heading, line string) {
	fmt.Fprintf(p, "    %s %s\n", p.Paint(ansi.Faint, fmt.Sprintf("%-5s", heading)), escape.Inert(line))
}
