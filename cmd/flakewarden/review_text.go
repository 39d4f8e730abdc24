package main

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

func minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") + " UTC" }

func testIn(project string, test evidence.Test) string {
	if project == "" {
		return test.String()
	}
	return project + ": " + test.String()
}

// writeColumns aligns rows of untrusted cells.
func writeColumns(w io.Writer, indent string, rows [][]string) error {
	var aligned strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = escape.Line(cell)
		}
		fmt.Fprintln(table, indent+strings.Join(cells, "\t"))
	}
	_ = table.Flush() // A builder cannot fail.
	for line := range strings.Lines(aligned.String()) {
		if _, err := fmt.Fprintln(w, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

func writeEvents(w io.Writer, events []route.Event) error {
	if len(events) == 0 {
		_, err := fmt.Fprintln(w, "The audit trail is empty.")
		return err
	}
	rows := [][]string{{"WHEN", "ID", "KIND", "STATE", "BY", "TEST", "WHY"}}
	for _, e := range events {
		rows = append(rows, []string{
			minute(e.At), e.Proposal, string(e.Kind), string(e.State), e.By, testIn(e.Project, e.Test), e.Why,
		})
	}
	return writeColumns(w, "", rows)
}

func writeProposal(w io.Writer, p insight.Proposal, trail []route.Event) {
	fmt.Fprintf(w, "%s %s (%s)\n%s\n\n", p.Kind, p.ID, p.State, escape.Line(p.Summary))
	rows := [][]string{
		{"Test", testIn(p.Project, p.Test)}, {"Failure", p.Message}, {"Signature", p.Signature}, {"Owner", p.Owner},
		{"Now", p.Figures.String()}, {"Proposed for", sightingText(p.LastSeen)}, {"Digest", p.Digest},
	}
	if p.State == route.Approved && !p.Expires.IsZero() {
		rows = append(rows, []string{"Expires", minute(p.Expires)})
	}
	if p.Held != nil {
		held := fmt.Sprintf("the revision that %s approved, until %s", p.Held.ApprovedBy, minute(p.Held.Expires))
		rows = append(rows, []string{"In force", held})
	}
	_ = writeColumns(w, "  ", slices.DeleteFunc(rows, func(row []string) bool { return row[1] == "" }))
	writeCovers(w, "Covers", p.Proposal)
	if len(p.Evidence) > 0 {
		fmt.Fprintln(w, "\nEvidence when it was proposed")
	}
	for _, sentence := range p.Evidence {
		fmt.Fprintln(w, "  - "+escape.Line(sentence))
	}
	if p.Change != nil {
		writeChange(w, p.ID, p.Change)
	}
	// A first proposal's history says nothing that the above does not.
	if len(trail) > 1 {
		fmt.Fprintln(w, "\nHistory")
		rows = nil
		for _, e := range trail {
			rows = append(rows, []string{minute(e.At), string(e.State), e.By, e.Why})
		}
		_ = writeColumns(w, "  ", rows)
	}
}

// writeCovers shows a quarantine's pattern, which is what a person approves.
func writeCovers(w io.Writer, title string, p route.Proposal) {
	if p.Pattern.IsZero() {
		return
	}
	fmt.Fprintln(w, "\n"+title)
	for line := range strings.Lines(p.Covers()) {
		fmt.Fprintln(w, "  "+escape.Line(line))
	}
}

func sightingText(s route.Sighting) string {
	if s.Run == "" {
		return ""
	}
	parts := []string{minute(s.Time), "run " + s.Run, s.Branch, text.ShortCommit(s.Commit), s.URL}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// maxShownContent is the size up to which a new text file is shown in place.
const maxShownContent = 8 << 10

func writeChange(w io.Writer, id string, c *route.Change) {
	body := c.Diff
	if c.Diff != "" {
		fmt.Fprintf(w, "\nChange to %s\n", escape.Line(c.Path))
	} else {
		fmt.Fprintf(w, "\nNew content of %s (%s)\n", escape.Line(c.Path), text.Count(len(c.Content), "byte"))
		if len(c.Content) > maxShownContent || !utf8.Valid(c.Content) || bytes.IndexByte(c.Content, 0) >= 0 {
			fmt.Fprintf(w, "  To look at it: flakewarden review show %s --content > FILE\n", id)
			return
		}
		body = string(c.Content)
	}
	for line := range strings.Lines(body) {
		line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		fmt.Fprintln(w, escape.Inert("  "+escape.SpelledOut(line)))
	}
}

// outcome says what became of a proposal, and what comes next.
func outcome(p route.Proposal) string {
	line := fmt.Sprintf("%s %s for %s is %s", p.Kind, p.ID, testIn(p.Project, p.Test), p.State)
	switch {
	case p.State == route.Approved && p.Kind == route.KindQuarantine:
		line += " until " + minute(p.Expires)
		if p.Ends.After(p.Expires) {
			line += ", and each recovery renews it"
		}
	case p.Held != nil:
		line += "; the earlier revision stays in force"
	case p.State == route.Approved:
		line += "; 'flakewarden review apply' writes it"
	case p.State == route.Applied && p.Change != nil:
		line += " to " + p.Change.Path
	case p.State == route.Applied:
		line += ": its quarantines have ended"
	}
	return escape.Line(line) + "."
}
