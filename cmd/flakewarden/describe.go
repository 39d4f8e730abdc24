package main

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden/evidence"
)

// runDetails holds the flags of a command that ends in a triage.
type runDetails struct {
	run     evidence.Run
	time    string
	log     string
	format  *string
	webhook *string
	junit   junitOut
}

// runFlags adds the flags that describe a run, with those of the store and the format.
func runFlags(cmd *cobra.Command) *runDetails {
	d := &runDetails{format: formatFlag(cmd, "markdown"), webhook: webhookFlag(cmd)}
	storeFlags(cmd)
	judgingFlags(cmd)
	f := cmd.Flags()
	f.StringVar(&d.run.ID, "run-id", "", "the run's `ID`; reports with one ID add up to one run (default from CI)")
	f.StringVar(&d.run.Commit, "commit", "", "the `COMMIT` under test (default from CI or git)")
	f.StringVar(&d.run.Branch, "branch", "", "the `BRANCH` under test (default from CI or git)")
	f.StringVar(&d.run.Author, "author", "", "the `PERSON` who made the change (default from CI or git)")
	f.StringVar(&d.run.Variant, "variant", "", "the matrix `CELL`, such as linux-go1.26; each has its own history")
	f.StringVar(&d.time, "time", "", "the run's `TIME`, in RFC 3339 (default now)")
	f.StringArrayVar(&d.run.ChangedFiles, "changed-file", nil,
		"a `FILE` that the change touched; repeatable (default from git)")
	f.StringArrayVar(&d.run.CommitMessages, "commit-message", nil,
		"a commit `MESSAGE` of the change; repeatable (default from git)")
	f.StringVar(&d.log, "log", "", "the runner's log `FILE`, which can show a fault of the environment")
	return d
}

// given returns what the flags say of the run.
func (d *runDetails) given() (evidence.Run, error) {
	run := d.run
	if d.time == "" {
		return run, nil
	}
	at, err := time.Parse(time.RFC3339, strings.ToUpper(d.time))
	if err != nil {
		return run, fmt.Errorf("--time %q is not an RFC 3339 time, such as 2026-03-01T09:00:00Z", d.time)
	}
	run.Time = at
	return run, nil
}
