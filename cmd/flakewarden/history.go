package main

import (
	"bufio"
	"fmt"
	"iter"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

func (a *app) importCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "import FILE...",
		Short: "Load run files into history",
		Long:  "Loads run files into history, without judging them. Runs that are there already change nothing.\nWith --project, runs that name no project are given that one.",
		Args:  cobra.MinimumNArgs(1),
	}
	storeFlags(cmd)
	format := formatFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.withEngine(cmd, func(e *flakewarden.Engine) error {
			total := 0
			for _, name := range args {
				n, err := a.importRuns(cmd, e, name)
				if total += n; err != nil && total > 0 {
					return fmt.Errorf("%w\nThe %s before that are recorded; it is safe to import them again", err, text.Count(total, "run"))
				} else if err != nil {
					return err
				}
			}
			if *format == "json" {
				return a.writeJSON(map[string]int{"runs": total})
			}
			_, err := fmt.Fprintf(a.stdout, "Imported %s.\n", text.Count(total, "run"))
			return err
		})
	}
	return cmd
}

func (a *app) importRuns(cmd *cobra.Command, e *flakewarden.Engine, name string) (int, error) {
	n, project := 0, a.project(cmd)
	for run, err := range a.runFile(cmd, name) {
		if err != nil {
			return n, err
		}
		if run.Project == "" {
			run.Project = project
		}
		if err := e.Record(cmd.Context(), run); err != nil {
			return n, fmt.Errorf("%s: %w", name, err)
		}
		n++
	}
	return n, nil
}

// progressEvery is how often a long read of a run file says how far it is.
const progressEvery = 3 * time.Second

// runFile yields the runs of the named file, with errors that name it.
func (a *app) runFile(cmd *cobra.Command, name string) iter.Seq2[evidence.Run, error] {
	return func(yield func(evidence.Run, error) bool) {
		file, err := a.open(name)
		if err != nil {
			yield(evidence.Run{}, err)
			return
		}
		defer file.Close()
		if name == "-" {
			name = "standard input"
		}
		n, reported := 0, time.Now()
		for run, err := range runfile.Read(cmd.Context(), file) {
			if err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
			if !yield(run, err) || err != nil {
				return
			}
			if n++; time.Since(reported) > progressEvery {
				a.notef("%s: %s so far", name, text.Count(n, "run"))
				reported = time.Now()
			}
		}
		if n == 0 {
			a.notef("%s holds no runs", name)
		}
	}
}

func (a *app) exportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write history as a run file",
		Long:  "Writes history to standard output as a run file, oldest run first: every project's, unless one is named.",
		Args:  cobra.NoArgs,
	}
	storeFlags(cmd)
	formatFlag(cmd) // A run file is both text and JSON.
	_ = cmd.Flags().MarkHidden("format")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return a.withHistory(cmd, func(e *flakewarden.Engine) error {
			out := bufio.NewWriter(a.stdout)
			for run, err := range e.Store().Runs(cmd.Context(), evidence.RunQuery{Projects: projects(cmd)}) {
				if err == nil {
					err = runfile.Write(out, run)
				}
				if err != nil {
					return err
				}
			}
			return out.Flush()
		})
	}
	return cmd
}
