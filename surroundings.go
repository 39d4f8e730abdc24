package flakewarden

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/joblog"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// Other runs are "at the same time" if they are among the latest of the hour before.
const (
	sameTime     = time.Hour
	sameTimeRuns = 30
)

// readSurroundings tells each case what the runner said, and what else failed alike at the time.
func (e *Engine) readSurroundings(ctx context.Context, run *evidence.Run, log joblog.Log, cases []*evidence.Case) error {
	symptoms := map[string]*spread{}
	of := map[*evidence.Case]*spread{}
	for _, c := range cases {
		c.Testimony = explainAll(log, failures(c))
		if failure := c.Failure(); c.Testimony == nil && failure.Signature.Exact != "" && joblog.IsSymptom(failure) {
			said := firstLine(failure)
			if symptoms[said] == nil {
				symptoms[said] = &spread{suites: map[string]bool{}, branches: map[string]bool{run.Branch: true}}
			}
			of[c] = symptoms[said]
		}
	}
	if len(symptoms) == 0 {
		return nil
	}
	if err := e.findSpread(ctx, run, symptoms); err != nil {
		return fmt.Errorf("read what else failed at the time: %w", err)
	}
	for c, s := range of {
		c.Company.AlikeSuites, c.Company.AlikeBranches = len(s.suites), len(s.branches)
		if !s.suites[c.Test.Suite] {
			c.Company.AlikeSuites++
		}
	}
	return nil
}

// explainAll returns testimony only if there is some for each failed attempt, so
// that a retry which met a full disk does not explain away the attempt before it.
func explainAll(log joblog.Log, failures []evidence.Result) *evidence.Testimony {
	var first *evidence.Testimony
	for _, failure := range failures {
		statement, explained := log.Explain(failure)
		if !explained {
			return nil
		} else if first == nil {
			first = new(evidence.Testimony(statement))
		}
	}
	return first
}

// spread is where one message was seen.
type spread struct{ suites, branches map[string]bool }

// findSpread looks only at other branches: one change can fail any number of suites alike.
func (e *Engine) findSpread(ctx context.Context, run *evidence.Run, symptoms map[string]*spread) error {
	q := evidence.RunQuery{Projects: []string{run.Project}, Since: run.Time.Add(-sameTime), Until: run.Time, Limit: sameTimeRuns, FailedTestsOnly: true}
	said := map[evidence.Signature]string{}
	for other, err := range e.store.Runs(ctx, q) {
		if err != nil {
			return err
		}
		if other.Untrusted || other.Branch == run.Branch {
			continue
		}
		for _, r := range other.Results {
			if r.Signature.Exact == "" {
				continue
			}
			if _, known := said[r.Signature]; !known {
				said[r.Signature] = firstLine(r)
			}
			if s := symptoms[said[r.Signature]]; s != nil {
				s.suites[r.Suite], s.branches[other.Branch] = true, true
			}
		}
	}
	return nil
}

// firstLine is what a failure says, without what ties it to one test.
func firstLine(failure evidence.Result) string {
	line, _, _ := strings.Cut(symptom.Describe(failure.Message, failure.Stack), "\n")
	if _, rest, found := strings.Cut(line, ".go: "); found {
		return rest
	}
	return line
}
