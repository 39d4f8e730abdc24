package history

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

// How many suites and branches must fail alike at once to suggest a shared fault.
const widespreadSuites, widespreadBranches = 3, 3

// Widespread reports whether many unrelated tests and branches failed alike at once.
func Widespread(c evidence.Company) bool {
	return c.AlikeSuites >= widespreadSuites && c.AlikeBranches >= widespreadBranches
}

// FindCompany tells each of a run's cases what failed with it: in that run, and
// alike on other branches at the time. That completes their summaries' Objection.
// Their Testimony must be set already.
func FindCompany(ctx context.Context, store Store, run *evidence.Run, cases []*evidence.Case, options Options) error {
	company := evidence.Company{Failed: len(cases)}
	var symptoms []*evidence.Case
	for _, c := range cases {
		if !c.Summary.Passed && c.Summary.Alike == 0 {
			company.New++
		}
		if failure := c.Failure(); c.Testimony == nil && failure.Signature.Exact != "" && joblog.IsSymptom(failure) {
			symptoms = append(symptoms, c)
		}
	}
	for _, c := range cases {
		c.Company = company
		c.Summary.Objection = objection(c, options)
	}
	if len(symptoms) == 0 {
		return nil
	}
	spreads, err := findSpreads(ctx, store, run)
	if err != nil {
		return fmt.Errorf("read what else failed at the time: %w", err)
	}
	for _, c := range symptoms {
		var s spread
		if len(spreads) > 0 { // Reading a long trace takes time.
			s = spreads[firstLine(c.Failure())]
		}
		c.Company.AlikeSuites, c.Company.AlikeBranches = len(s.suites), len(s.branches)+1
		if !s.suites[c.Test.Suite] {
			c.Company.AlikeSuites++
		}
	}
	return nil
}

// spread is where one message was seen.
type spread struct{ suites, branches map[string]bool }

// findSpreads looks only at other branches: one change can fail any number of suites alike.
func findSpreads(ctx context.Context, store Store, run *evidence.Run) (map[string]spread, error) {
	q := evidence.RunQuery{
		Projects: []string{run.Project}, Since: run.Time.Add(-sameTime), Until: run.Time,
		Limit: sameTimeRuns, FailedTestsOnly: true,
	}
	spreads, said := map[string]spread{}, map[evidence.Signature]string{}
	for other, err := range store.Runs(ctx, q) {
		if err != nil {
			return nil, err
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
			s, seen := spreads[said[r.Signature]]
			if !seen {
				s = spread{map[string]bool{}, map[string]bool{}}
				spreads[said[r.Signature]] = s
			}
			s.suites[r.Suite], s.branches[other.Branch] = true, true
		}
	}
	return spreads, nil
}

// firstLine is what a failure says, without what ties it to one test.
func firstLine(failure evidence.Result) string {
	line, _, _ := strings.Cut(symptom.Describe(failure.Message, failure.Stack), "\n")
	if _, rest, found := strings.Cut(line, ".go: "); found {
		return rest
	}
	return line
}
