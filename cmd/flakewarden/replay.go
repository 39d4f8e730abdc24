package main

import (
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/eval"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// replayFlags adds the flags that replay and eval share, and returns the format.
func replayFlags(cmd *cobra.Command) *string {
	judgingFlags(cmd)
	cmd.Flags().Bool("no-retrieval", false, "judge without precedents, to see what they add")
	cmd.Flags().String("db", "", "ignored: a replay has a throw-away store")
	_ = cmd.Flags().MarkHidden("db")
	return formatFlag(cmd)
}

func (a *app) replay(
	cmd *cobra.Command, name string, more ...flakewarden.Option,
) (iter.Seq2[*flakewarden.Assessment, error], error) {
	options, err := a.repo.JudgingOptions()
	options = append(options, more...)
	if flagValue(cmd, "no-retrieval") == "true" {
		options = append(options, flakewarden.WithoutRetrieval())
	}
	return eval.Replay(cmd.Context(), a.repo.ReadRuns(cmd.Context(), name), options...), err
}

func (a *app) replayCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "replay FILE",
		Short:   "Judge each run of a run file from the runs before it, changing nothing",
		Example: "  flakewarden export | flakewarden replay -",
		Args:    cobra.ExactArgs(1),
	}
	format := replayFlags(cmd)
	approveAll := cmd.Flags().Bool("approve-all", false,
		"approve each quarantine as it is proposed, and count the builds that this saves")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		var approver eval.Approver
		var savings eval.Savings
		var options []flakewarden.Option
		if *approveAll {
			options = append(options, flakewarden.WithReviewer(&approver))
		}
		assessments, err := a.replay(cmd, args[0], options...)
		if err != nil {
			return err
		}
		runs, statuses, labels := 0, map[flakewarden.Status]int{}, map[evidence.Label]int{}
		for assessment, err := range assessments {
			if err != nil {
				return err
			}
			runs++
			savings.Add(assessment)
			statuses[assessment.Status]++
			for _, v := range assessment.Verdicts {
				labels[v.Label]++
				if err := a.writeReplayed(*format, assessment, v); err != nil {
					return err
				}
			}
		}
		if *format == "text" {
			_, err = fmt.Fprintf(a.stdout,
				"\n%s: %d green, %d worth retrying, %d red. Failures: %s, %d flaky, %d environment.\n",
				text.Count(runs, "run"), statuses[flakewarden.Green],
				statuses[flakewarden.Retryable], statuses[flakewarden.Red],
				text.Count(labels[evidence.RealDefect], "real defect"),
				labels[evidence.Flaky], labels[evidence.Environment])
		}
		if *approveAll {
			a.writeSavings(*format, savings, approver.Approvals())
		}
		return err
	}
	return cmd
}

// writeSavings keeps JSON output to one verdict a line.
func (a *app) writeSavings(format string, s eval.Savings, approvals int) {
	line := fmt.Sprintf("Quarantines saved %d of the %s that would have blocked, and needed %s.",
		s.Saved, text.Count(s.Saved+s.Blocked, "build"), text.Count(approvals, "approval"))
	if format == "text" {
		fmt.Fprintln(a.stdout, line)
	} else {
		a.notef("%s", line)
	}
}

func (a *app) writeReplayed(format string, assessment *flakewarden.Assessment, v evidence.Verdict) error {
	if format == "text" {
		_, err := fmt.Fprintf(a.stdout, "%-11s  %-8s  %s  %s: %s\n",
			v.Label, v.Certainty, escape.Line(assessment.Run), escape.Line(v.Test().String()), escape.Line(v.Reasons[0]))
		return err
	}
	line, err := json.Marshal(struct {
		Run     string `json:"run"`
		Project string `json:"project,omitempty"`
		evidence.Verdict
	}{assessment.Run, assessment.Project, v})
	if err != nil {
		return err
	}
	return a.writeJSONText(line)
}

func (a *app) evalCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "eval FILE --labels FILE",
		Short: "Replay a run file, and score the verdicts against labels",
		Args:  cobra.ExactArgs(1),
	}
	format := replayFlags(cmd)
	labels := cmd.Flags().String("labels", "", `a `+"`FILE`"+` with lines of {"run", "suite", "name", "label"}`)
	_ = cmd.MarkFlagRequired("labels")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := a.open(*labels)
		if err != nil {
			return err
		}
		defer file.Close()
		truths, err := eval.ReadLabels(file)
		if err != nil {
			return fmt.Errorf("%s: %w", *labels, err)
		}
		assessments, err := a.replay(cmd, args[0])
		if err != nil {
			return err
		}
		m, err := eval.Score(assessments, truths)
		if err != nil {
			return err
		}
		if m.SettledByScorer.Of == 0 {
			return fmt.Errorf("%s: no label fits a failure in %s; check their run, suite and name", *labels, args[0])
		} else if n := len(m.Unmatched); n > 0 {
			a.notef("left out %s that fit no failure, first %s in run %s",
				text.Count(n, "label"), m.Unmatched[0].Test, m.Unmatched[0].Run)
		}
		if *format == "json" {
			return a.writeJSON(m)
		}
		return writeMetrics(a.stdout, m)
	}
	return cmd
}

func writeMetrics(w io.Writer, m *eval.Metrics) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "label \\ verdict\treal_defect\tflaky\tenvironment")
	for _, truth := range []evidence.Label{evidence.RealDefect, evidence.Flaky, evidence.Environment, eval.Persistent} {
		if row := m.Confusion[truth]; row != nil {
			fmt.Fprintf(table, "%s\t%d\t%d\t%d\n",
				truth, row[evidence.RealDefect], row[evidence.Flaky], row[evidence.Environment])
		}
	}
	fmt.Fprintln(table)
	share := func(name string, s eval.Share, note string) {
		if s.Of > 0 {
			fmt.Fprintf(table, "%s\t%d of %d\t%.1f%%%s\n", name, s.Count, s.Of, 100*s.Rate, note)
		}
	}
	share("accuracy", m.Accuracy, "")
	share("defects hidden", m.DefectsHidden, fmt.Sprintf(" (95%% upper bound %.2f%%)", 100*m.DefectsHiddenUpperBound))
	share("defects that did not block", m.DefectsExcused, "")
	share("noise escalated", m.NoiseEscalated, "")
	share("noise called a regression", m.NoiseAccused, "")
	share("defects called a regression", m.DefectsNamed, "")
	share("persistent called flaky", m.PersistentCalledFlaky, "")
	share("settled by the scorer", m.SettledByScorer, "")
	return table.Flush()
}
