package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/internal/text"
)

func (a *app) mergeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "merge STORE...",
		Short: "Add all that other stores hold to this one",
		Long: `Add the runs, verdicts, precedents, proposals and audit trail of other stores to the one
that --db names. They are not changed, their order does not matter, and merging again
changes nothing. A run that was spread over several stores is judged again as a whole.`,
		Example: `  flakewarden merge shard-*/history.db
  flakewarden merge .flakewarden/history.db --db postgres://ci@db.example.com/flakewarden`,
		Args: cobra.MinimumNArgs(1),
	}
	storeFlags(cmd)
	cmd.Flags().Lookup("project").Usage = "the project `NAME` for history that has none " +
		"(default: the one that triage would use)"
	judgingFlags(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, locations []string) error {
		merged, err := a.repo.Merge(cmd.Context(), locations...)
		if err != nil {
			return err
		} else if *format == "json" {
			return a.writeJSON(merged)
		}
		fmt.Fprintf(a.stdout, "Merged %s: %s and %s.\n",
			text.Count(len(locations), "store"), text.Count(merged.Runs, "new run"),
			text.Count(merged.Records, "record"))
		if merged.Rejudged > 0 {
			fmt.Fprintf(a.stdout, "Judged %s again, with every shard.\n", text.Count(merged.Rejudged, "run"))
		}
		return nil
	}
	return cmd
}

func (a *app) pruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune --older-than AGE",
		Short: "Drop old history and free its space",
		Long: `Drop the runs that are older than AGE, with their verdicts. Proposals, the audit trail,
people's precedents and the runs that live quarantines rest on are kept.`,
		Example: "  flakewarden prune --older-than 90d",
		Args:    cobra.NoArgs,
	}
	storeFlags(cmd)
	format := formatFlag(cmd)
	olderThan := cmd.Flags().String("older-than", "", "the `AGE` from which runs are dropped, such as 90d, 12w or 36h")
	dryRun := cmd.Flags().Bool("dry-run", false, "only say what would be dropped")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		age, err := parseAge(*olderThan)
		if err != nil {
			return err
		}
		before := time.Now().Add(-age)
		pruned, err := a.repo.Prune(cmd.Context(), before, *dryRun)
		if err != nil {
			return err
		} else if *format == "json" {
			return a.writeJSON(pruned)
		}
		verb := "Dropped"
		if *dryRun {
			verb = "Would drop"
		}
		fmt.Fprintf(a.stdout, "%s %s and %s from before %s.\n",
			verb, text.Count(pruned.Runs, "run"), text.Count(pruned.Records, "record"), minute(before))
		if pruned.KeptRuns > 0 {
			fmt.Fprintf(a.stdout, "Live quarantines keep %s.\n", text.Count(pruned.KeptRuns, "older run"))
		}
		return nil
	}
	return cmd
}

// parseAge has no "m", which some would mean as months and others as minutes.
func parseAge(age string) (time.Duration, error) {
	const day, longest = 24 * time.Hour, 200 * 365 * 24 * time.Hour
	for suffix, unit := range map[string]time.Duration{"h": time.Hour, "d": day, "w": 7 * day} {
		if digits, ok := strings.CutSuffix(strings.ToLower(age), suffix); ok {
			if n, err := strconv.Atoi(digits); err == nil && n > 0 {
				return min(time.Duration(n), longest/unit) * unit, nil
			}
		}
	}
	return 0, errors.New("--older-than needs a whole number of hours, days or weeks above zero, such as 90d")
}
