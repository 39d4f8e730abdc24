package main

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/ansi"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// How much of a story is shown as text. JSON has it all.
const (
	stripRuns       = 60
	shownSignatures = 5
	shownFailures   = 10
)

func (a *app) explainCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "explain TEST",
		Short: "Show one test's timeline, signatures, causes, verdicts and owner",
		Long: `Shows what one test has done. TEST is its name, or "SUITE NAME [VARIANT]" as triage and top
print it, or any part of that which fits one test.`,
		Example: "  flakewarden explain TestCheckout",
		Args:    cobra.MinimumNArgs(1),
	}
	insightFlags(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		story, err := a.repo.Explain(cmd.Context(), strings.Join(args, " "))
		if err != nil {
			return err
		} else if *format == "json" {
			return a.writeJSON(story)
		}
		return writeStory(a.stdout, story)
	}
	return cmd
}

// page gathers a story's text, in colour only if it goes to a terminal.
type page struct {
	strings.Builder
	ansi.Painter
}

func writeStory(w io.Writer, s *insight.Story) error {
	p := &page{Painter: ansi.Painter(render.TerminalOf(w).Colour)}
	fmt.Fprintln(p, p.Paint(ansi.Bold, escape.Line(testIn(s.Project, s.Test))))
	_ = writeColumns(p, "  ", storyFacts(s)) // A page cannot fail.

	if s.Diagnosis != nil {
		fmt.Fprintf(p, "\n%s\n", p.Paint(ansi.Bold, "Diagnosis"))
		p.diagnosis(*s.Diagnosis)
	}
	if s.Runs == 0 {
		_, err := io.WriteString(w, p.String())
		return err
	}

	latest := s.Timeline[max(len(s.Timeline)-stripRuns, 0):]
	heading := "Last " + text.Count(len(latest), "run") + ", oldest first"
	fmt.Fprintf(p, "\n%s (. passed, X failed, r failed and passed)\n  ", p.Paint(ansi.Bold, heading))
	marks := map[string]string{
		insight.Passed: ".", insight.Failed: p.Paint(ansi.Red, "X"), insight.Recovered: p.Paint(ansi.Yellow, "r"),
	}
	for _, e := range latest {
		p.WriteString(marks[e.Outcome])
	}
	p.WriteString("\n")

	var signatures [][]string
	for _, sig := range s.Signatures[:min(len(s.Signatures), shownSignatures)] {
		signatures = append(signatures, []string{
			cmp.Or(sig.Signature, "(none)"), text.Count(sig.Runs, "run"),
			"last " + sig.LastSeen.Format(time.DateOnly), text.Head(sig.Message, 160),
		})
	}
	p.section("Signatures", signatures, len(s.Signatures))
	p.section("Failures, latest first", failureRows(s), s.Failures)
	for _, e := range slices.Backward(s.Timeline) {
		if e.Verdict != nil {
			heading := fmt.Sprintf("Latest verdict: %s, in run %s", verdictName(*e.Verdict), e.Run)
			fmt.Fprintf(p, "\n%s\n", p.Paint(ansi.Bold, escape.Line(heading)))
			for _, reason := range e.Verdict.Reasons {
				fmt.Fprintln(p, "  "+escape.Line(reason))
			}
			break
		}
	}
	_, err := io.WriteString(w, p.String())
	return err
}

func (p *page) section(heading string, rows [][]string, total int) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(p, "\n%s\n", p.Paint(ansi.Bold, heading))
	_ = writeColumns(p, "  ", rows) // A page cannot fail.
	if total > len(rows) {
		fmt.Fprintf(p, "  and %d more, which --format json lists\n", total-len(rows))
	}
}

func storyFacts(s *insight.Story) [][]string {
	record := fmt.Sprintf("failed in %d of %s (%s)",
		s.Failures, text.Count(s.Runs, "run"), percent(float64(s.Failures)/float64(s.Runs)))
	if s.Runs == 0 {
		record = "no run is recorded"
	} else if s.Failures > 0 {
		record += fmt.Sprintf(", %d of them as a flake", s.Flakes)
	}
	facts := [][]string{{"record", record}}
	for _, former := range s.FormerNames {
		facts = append(facts, []string{"formerly", former.String()})
	}
	if s.File != "" {
		facts = append(facts, []string{"source", fmt.Sprintf("%s:%d", s.File, s.Line)})
	}
	if c := s.ChangePoint; c != nil {
		where := "run " + c.Run
		if c.Commit != "" && c.CommitBefore != "" {
			where = text.ShortCommit(c.CommitBefore) + ".." + text.ShortCommit(c.Commit)
		}
		facts = append(facts, []string{"change", fmt.Sprintf("from %s to %s of runs failing on %s, at %s",
			percent(c.RateBefore), percent(c.RateAfter), c.Time.Format(time.DateOnly), where)})
	}
	if o := s.Origin; o != nil {
		facts = append(facts, []string{"since", text.ShortCommit(o.Commit) + " " + o.Subject})
	}
	for _, cause := range slices.Sorted(maps.Keys(s.Causes)) {
		verdicts := text.Count(s.Causes[cause], "verdict")
		facts = append(facts, []string{"cause", fmt.Sprintf("%s, in %s", cause, verdicts)})
	}
	if s.Owner != "" {
		facts = append(facts, []string{"owner", ownerAndBasis(s.Suggestion) + ". " + s.Reason})
	}
	return facts
}

func verdictName(v evidence.Verdict) string {
	return strings.TrimSuffix(fmt.Sprintf("%s (%s)", render.Label(v), render.Detail(v)), " ()")
}

func failureRows(s *insight.Story) (rows [][]string) {
	for _, e := range slices.Backward(s.Timeline) {
		if e.Outcome == insight.Passed || len(rows) == shownFailures {
			continue
		}
		verdict := "not triaged"
		if e.Verdict != nil {
			verdict = verdictName(*e.Verdict)
		} else if e.Flaked {
			verdict += "; a flake by history"
		}
		rows = append(rows, []string{
			minute(e.Time), e.Run, orDash(e.Branch), orDash(text.ShortCommit(e.Commit)),
			e.Outcome, orDash(e.Signature), verdict,
		})
	}
	return rows
}
