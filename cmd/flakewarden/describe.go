package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// runDetails holds the flags of a command that ends in a triage.
type runDetails struct {
	run    evidence.Run
	time   string
	log    string
	format *string
}

// runFlags adds the flags that describe a run, with those of the store and the format.
func runFlags(cmd *cobra.Command) *runDetails {
	d := &runDetails{format: formatFlag(cmd, "markdown")}
	storeFlags(cmd)
	judgingFlags(cmd)
	f := cmd.Flags()
	f.StringVar(&d.run.ID, "run-id", "", "the run's `ID`; reports with one ID add up to one run (default from CI)")
	f.StringVar(&d.run.Commit, "commit", "", "the `COMMIT` under test (default from CI or git)")
	f.StringVar(&d.run.Branch, "branch", "", "the `BRANCH` under test (default from CI or git)")
	f.StringVar(&d.run.Author, "author", "", "the `PERSON` who made the change (default from CI or git)")
	f.StringVar(&d.run.Variant, "variant", "", "the matrix `CELL`, such as linux-go1.26; each has its own history")
	f.StringVar(&d.time, "time", "", "the run's `TIME`, in RFC 3339 (default now)")
	f.StringArrayVar(&d.run.ChangedFiles, "changed-file", nil, "a `FILE` that the change touched; repeatable (default from git)")
	f.StringArrayVar(&d.run.CommitMessages, "commit-message", nil, "a commit `MESSAGE` of the change; repeatable (default from git)")
	f.StringVar(&d.log, "log", "", "the runner's log `FILE`, which can show a fault of the environment")
	return d
}

// describe returns a run with no results: what the flags say, and the rest from CI and git.
func (a *app) describe(cmd *cobra.Command, d *runDetails) (run evidence.Run, err error) {
	run = d.run
	if d.time != "" {
		if run.Time, err = time.Parse(time.RFC3339, strings.ToUpper(d.time)); err != nil {
			return run, fmt.Errorf("--time %q is not an RFC 3339 time, such as 2026-03-01T09:00:00Z", d.time)
		}
	}
	run.Project = a.project(cmd)
	err = ci.Describe(cmd.Context(), &run, a.ciOptions(cmd))
	return run, err
}

// judge triages the results, under a description from describe, and shows the verdicts.
func (a *app) judge(cmd *cobra.Command, d *runDetails, e *flakewarden.Engine, described, results evidence.Run) error {
	run := described
	run.Results, run.Reports, run.ExpectedReports, run.Incomplete = results.Results, results.Reports, results.ExpectedReports, results.Incomplete
	run.Log = results.Log
	if d.log != "" {
		log, err := a.readLog(d.log)
		if err != nil {
			return err
		}
		run.Log = log
	}
	assessment, err := e.Triage(cmd.Context(), run)
	if err != nil {
		return err
	}
	return a.show(*d.format, assessment)
}

// logTail is how much of a log's end is read: what killed a job comes last.
const logTail = 8 << 20

func (a *app) readLog(name string) (string, error) {
	file, err := a.open(name)
	if err != nil {
		return "", fmt.Errorf("read the log: %w", err)
	}
	defer file.Close()
	log, err := text.ReadTail(file, logTail)
	if err != nil {
		return "", fmt.Errorf("read the log %s: %w", name, err)
	}
	return log, nil
}
