package dom

import (
	"regexp"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"golang.org/x/net/html"

	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	maxDiffLines = 40
	maxDiffLine  = 200
)

// Diff returns a line for each element that was taken away ("- ") or added
// ("+ "); one that changed or moved has both. It ignores what changes by itself:
// generated ids and classes, inline styles, frameworks' bookkeeping, hashes in
// URLs, dates and times. It is empty if nothing else differs, and is cut short if much does.
func Diff(before, after *Page) string { return diffOutlines(before.outline(), after.outline()) }

func diffOutlines(before, after string) string {
	var lines []string
	for _, edit := range udiff.Lines(before, after) {
		for line := range strings.Lines(before[edit.Start:edit.End]) {
			lines = append(lines, "- "+line)
		}
		for line := range strings.Lines(edit.New) {
			lines = append(lines, "+ "+line)
		}
	}
	if more := len(lines) - maxDiffLines; more > 0 {
		lines = append(lines[:maxDiffLines], "and "+text.Count(more, "more line"))
	}
	for i, line := range lines {
		lines[i] = text.Line(line, maxDiffLine)
	}
	return strings.Join(lines, "\n")
}

// outline returns a line for each element that a person could meet.
func (p *Page) outline() string {
	var b strings.Builder
	for _, e := range p.elements {
		if !e.is("html", "head", "meta", "link", "script", "style", "noscript") {
			b.WriteString(e.describe() + "\n")
		}
	}
	return b.String()
}

var volatileText = regexp.MustCompile(`(?i)\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|\d+/\d+/\d{2,4}|` +
	`\d+:\d\d(?::\d\d)?(?: ?[ap]m)?|` +
	`\d+ \w+ ago|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// describe returns the element's start tag and its own text, without what is volatile.
func (e *element) describe() string {
	var b strings.Builder
	b.WriteString("<" + e.Data)
	for _, a := range e.stable {
		b.WriteString(" " + a.Key)
		if a.Val != "" {
			b.WriteString(`="` + collapse(a.Val) + `"`)
		}
	}
	if !e.has("hidden") && hidingStyle.MatchString(e.attr("style")) {
		b.WriteString(" hidden")
	}
	b.WriteString(">")
	own := ""
	for child := range e.ChildNodes() {
		if child.Type == html.TextNode && len(own) < maxAttribute {
			own += child.Data
		}
	}
	b.WriteString(strings.TrimRight(collapse(" "+own), " "))
	return volatileText.ReplaceAllString(b.String(), "*")
}
