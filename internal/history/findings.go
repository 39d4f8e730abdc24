package history

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// Findings are what experiments have shown about a test, in whatever variant. They
// are kept apart from its runs, and so never count as passes or failures.
type Findings struct {
	Project string        `json:"project,omitempty"`
	Test    evidence.Test `json:"test"`
	Time    time.Time     `json:"time"`

	Diagnosis *evidence.Diagnosis `json:"diagnosis,omitempty"`
	// Failure is the [WayOf] the failure that was diagnosed.
	Failure string `json:"failure,omitempty"`
	// Condition is how package rerun makes the test fail, and Rate the least share of such runs that do.
	Condition json.RawMessage `json:"condition,omitempty"`
	Rate      float64         `json:"rate,omitempty"`

	Origin *evidence.Origin `json:"origin,omitempty"`
}

// WayOf is equal for failures that are alike, whether or not their source was at hand.
// It is empty for those that say too little.
func WayOf(failure evidence.Result) string {
	failure.Source = nil
	return symptom.Sign(failure).Loose
}

// UpdateFindings lets change alter what is kept about a test.
func UpdateFindings(
	ctx context.Context, store evidence.Records, project string, test evidence.Test, now time.Time,
	change func(*Findings),
) error {
	test.Variant = ""
	key := record.Key(record.Findings, project, record.Digest(test.Suite, test.Name))
	return record.Update(ctx, store, key, func(f *Findings, _ bool) (bool, error) {
		f.Project, f.Test, f.Time = project, test, now.UTC()
		change(f)
		return true, nil
	})
}

// Examined returns the findings of the projects, or of all if nil.
func Examined(ctx context.Context, store evidence.Records, projects []string) ([]Findings, error) {
	prefix := record.Key(record.Findings)
	if len(projects) == 1 { // A triage reads its own project's alone.
		prefix = record.Key(record.Findings, projects[0])
	}
	all, err := record.List[Findings](ctx, store, prefix)
	if err != nil {
		return nil, fmt.Errorf("read what experiments found: %w", err)
	}
	isOther := func(f Findings) bool { return projects != nil && !slices.Contains(projects, f.Project) }
	return slices.DeleteFunc(all, isOther), nil
}

// Notebook holds a project's findings, by the names that its tests have now.
type Notebook map[evidence.Test]Findings

// LoadNotebook reads a project's findings.
func LoadNotebook(ctx context.Context, store evidence.Records, project string) (Notebook, error) {
	all, err := Examined(ctx, store, []string{project})
	if err != nil || len(all) == 0 {
		return nil, err
	}
	renames, err := LoadRenames(ctx, store, project)
	if err != nil {
		return nil, fmt.Errorf("read the renamed tests: %w", err)
	}
	slices.SortFunc(all, func(a, b Findings) int { return a.Time.Compare(b.Time) })
	notebook := Notebook{}
	for _, f := range all {
		notebook[renames.Current(f.Test, f.Time)] = f
	}
	return notebook, nil
}

// Of returns the findings on the test, or else on the nearest that it is a subtest of.
func (n Notebook) Of(test evidence.Test) Findings {
	test.Variant = ""
	for ok := true; ok; test, ok = test.Parent() {
		if f, found := n[test]; found {
			return f
		}
	}
	return Findings{}
}

// addFindings gives each case what earlier experiments found about its failure.
func addFindings(ctx context.Context, store evidence.Records, project string, cases []*evidence.Case) error {
	if len(cases) == 0 {
		return nil
	}
	notebook, err := LoadNotebook(ctx, store, project)
	for _, c := range cases {
		f := notebook.Of(c.Test)
		c.Origin = f.Origin
		if c.Diagnosis == nil && f.Diagnosis != nil && f.Failure == WayOf(c.Failure()) {
			c.Diagnosis = f.Diagnosis
		}
	}
	return err
}

// ExperimentOn returns the run's own experiment of that kind on the case's test, if it has one.
func ExperimentOn(c *evidence.Case, kind evidence.ExperimentKind) (evidence.Experiment, bool) {
	for _, e := range c.Run.Experiments {
		if e.Kind == kind && e.Test == c.Test {
			return e, true
		}
	}
	return evidence.Experiment{}, false
}

// OrderIsOld reports whether an experiment showed that the run's order fails the test without the change too.
func OrderIsOld(c *evidence.Case) bool {
	e, _ := ExperimentOn(c, evidence.OrderAtBase)
	return e.AtBase.Failures > 0
}

// addStressed adds the tests that failed only under stress, each with that failure as its one attempt.
func addStressed(
	run *evidence.Run, failed []evidence.Test, attempts map[evidence.Test][]evidence.Result,
) []evidence.Test {
	for _, e := range run.Experiments {
		if e.Failure != nil && attempts[e.Test] == nil {
			failed, attempts[e.Test] = append(failed, e.Test), []evidence.Result{*e.Failure}
		}
	}
	return failed
}

// longSound is how many runs a test must have gone without failing for a new failure to be suspect.
const longSound = 10

// LongSound reports whether the test has run steadily for so long that a new failure of it is suspect.
func LongSound(s evidence.Summary) bool { return s.SoundRuns >= longSound }

// NewlyUnsteady reports whether a long-sound test failed as it never has, and passed on retry.
// Only its rate without the change can tell a new bug from an old flake's first showing.
func NewlyUnsteady(c *evidence.Case) bool {
	isNew := func(failure evidence.Result) bool { return !SeenBefore(c, failure.Signature) }
	return c.Summary.PassedOnRetry && LongSound(c.Summary) && slices.ContainsFunc(c.Failures(), isNew)
}
