package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	topRows = 20
	topFew  = 3
)

func (a *app) topCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Rank flakes by impact, with their owners",
		Long: `Ranks flakes by the people and builds that they hit and the test time that they wasted.
Impact is about 1 for each person hit on the day of the newest run, and halves every 30 days.
Run it in the checkout, so that owners can come from git and CODEOWNERS.`,
		Example: "  flakewarden top\n  flakewarden top --limit 5 --format json",
		Args:    cobra.NoArgs,
	}
	insightFlags(cmd)
	format := formatFlag(cmd)
	limit := cmd.Flags().Int("limit", 0, "show only the top `N`; 0 shows all (default 20 as text, all as JSON)")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *limit < 0 {
			return errors.New("--limit must be 0, for all, or more")
		}
		if *format == "text" && !cmd.Flags().Changed("limit") {
			*limit = topRows
		}
		ranking, err := a.repo.Top(cmd.Context(), *limit)
		if err != nil {
			return err
		} else if *format == "json" {
			return a.writeJSON(ranking.Flakes)
		}
		return writeRanking(a.stdout, ranking)
	}
	return cmd
}

func insightFlags(cmd *cobra.Command) {
	storeFlags(cmd)
	mainBranchFlag(cmd)
}

func writeRanking(w io.Writer, r *insight.Ranking) error {
	if r.Tally.Builds == 0 {
		_, err := fmt.Fprintln(w, "No runs are recorded. Triage or import some, or check --db and --project.")
		return err
	} else if r.Total == 0 {
		_, err := fmt.Fprintf(w, "No flakes in %s.\n", text.Count(r.Tally.Builds, "build"))
		return err
	}
	rows := [][]string{{
		"IMPACT", "SHARE", "TREND", "BUILDS", "COMMITS", "BRANCHES", "PEOPLE", "WASTED", "OWNER", "TEST",
	}}
	for _, f := range r.Flakes {
		test := testIn(f.Project, f.Test)
		if more := len(f.Tests) - 1; more > 0 {
			test += fmt.Sprintf(" (and %d more)", more)
		}
		rows = append(rows, []string{
			fmt.Sprintf("%.2f", f.Score), percent(f.Share), string(f.Trend),
			known(f.Builds), known(f.Commits), known(f.Branches),
			known(f.People), wasted(f.Seconds), ownerAndBasis(f.Suggestion), test,
		})
	}
	if err := writeColumns(w, "", rows); err != nil {
		return err
	}
	_, err := fmt.Fprintf(w, "\n%s\nFor one test's story: flakewarden explain TEST\n", rankingSummary(r))
	return err
}

func rankingSummary(r *insight.Ranking) string {
	hit, builds := r.Tally.Flaked, r.Tally.Builds
	summary := fmt.Sprintf("%s hit %d of %s (%s).",
		text.Count(r.Total, "flake"), hit, text.Count(builds, "build"), percent(float64(hit)/float64(builds)))
	if few := min(topFew, len(r.Flakes)); few > 1 && few < r.Total {
		share := 0.0
		for _, f := range r.Flakes[:few] {
			share += f.Share
		}
		summary += fmt.Sprintf(" The top %d cause %s of the impact.", few, percent(share))
	}
	if len(r.Flakes) < r.Total {
		summary += " --limit 0 shows all."
	}
	return summary
}

func ownerAndBasis(s owners.Suggestion) string {
	if s.Owner == "" {
		return "-"
	}
	return fmt.Sprintf("%s (%s)", text.Line(s.Owner, 60), text.Spaced(s.Basis))
}

func percent(share float64) string {
	if share > 0 && share < 0.01 {
		return "<1%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// known shows a count that is zero only when the runs do not say.
func known(n int) string {
	if n == 0 {
		return "-"
	}
	return strconv.Itoa(n)
}

func wasted(seconds float64) string {
	switch d := time.Duration(seconds * float64(time.Second)); {
	case d <= 0:
		return "-"
	case d < time.Second:
		return "<1s"
	default:
		return d.Round(time.Second).String()
	}
}

func orDash(s string) string { return cmp.Or(s, "-") }
