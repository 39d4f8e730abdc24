package render

import (
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strconv"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/redact"
)

// JUnit writes a judged run as JUnit XML, which has a failure or an error if and only if
// the assessment's exit code is not 0. docs/reports.md says how each verdict is shown.
//
// It takes what [flakewarden.Engine.Triage] was given and what it returned. The tests come
// from the engine's store, redacted and with those of earlier shards. The given run adds
// only the files and lines of tests that did not fail, which a store need not keep.
func JUnit(
	ctx context.Context, w io.Writer, store flakewarden.Store, given evidence.Run, a *flakewarden.Assessment,
) error {
	query := evidence.RunQuery{Projects: []string{a.Project}, ID: a.Run}
	for run, err := range store.Runs(ctx, query) {
		if err != nil {
			return fmt.Errorf("read run %q: %w", a.Run, err)
		}
		tests := judgedTests(run.Results, a.Verdicts)
		addPlaces(tests, given.Results)
		return writeJUnit(w, a.Run, append(tests, ofTheRun(a)...))
	}
	return fmt.Errorf("run %q: %w; give the store of the engine that triaged it", a.Run, evidence.ErrNotFound)
}

// judgedTests returns each test once, suite by suite. Some readers take a second
// testcase of one name for a retry, and would let its pass hide the failure.
func judgedTests(results []evidence.Result, verdicts []evidence.Verdict) []*judgedTest {
	var tests []*judgedTest
	index := map[evidence.Test]*judgedTest{}
	entry := func(test evidence.Test) *judgedTest {
		if index[test] == nil {
			index[test] = &judgedTest{Test: test}
			tests = append(tests, index[test])
		}
		return index[test]
	}
	for i, v := range verdicts {
		t := entry(v.Test())
		t.verdict = &verdicts[i]
		t.notePlace(v.File, v.Line)
	}
	for i := range results {
		res := &results[i]
		t := entry(res.Test)
		t.attempts = append(t.attempts, res)
		t.notePlace(res.File, res.Line)
	}
	// Such a failure is of a shard that came after the assessment, and has an exit code of its own.
	tests = slices.DeleteFunc(tests, func(t *judgedTest) bool { return t.verdict == nil && t.has(evidence.Fail) })
	slices.SortFunc(tests, func(a, b *judgedTest) int {
		return cmp.Or(cmp.Compare(a.Suite, b.Suite), cmp.Compare(a.Variant, b.Variant), cmp.Compare(a.Name, b.Name))
	})
	return tests
}

// addPlaces takes files and lines from results that are not yet redacted. All variants of a test have one place.
func addPlaces(tests []*judgedTest, given []evidence.Result) {
	placed := map[evidence.Test]*evidence.Result{}
	for i := range given {
		if res := &given[i]; res.File != "" {
			placed[intake.Test(evidence.Test{Suite: res.Suite, Name: res.Name})] = res
		}
	}
	for _, t := range tests {
		if res := placed[evidence.Test{Suite: t.Suite, Name: t.Name}]; res != nil {
			t.notePlace(redact.Name(res.File), res.Line)
		}
	}
}

// writeJUnit holds the text of one test at a time.
func writeJUnit(w io.Writer, runID string, tests []*judgedTest) error {
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	root := rootElement{Name: parse.JudgedName, totals: totalsOf(tests)}
	for len(tests) > 0 {
		first := tests[0]
		end := slices.IndexFunc(tests, func(t *judgedTest) bool {
			return t.Suite != first.Suite || t.Variant != first.Variant
		})
		if end < 0 {
			end = len(tests)
		}
		root.Suites = append(root.Suites, suiteOf(runID, tests[:end]))
		tests = tests[end:]
	}
	if err := encoder.Encode(root); err != nil {
		return err
	}
	_, err := io.WriteString(w, "\n")
	return err
}

type rootElement struct {
	XMLName xml.Name `xml:"testsuites"`
	Name    string   `xml:"name,attr"`
	totals
	Suites []suiteElement `xml:"testsuite"`
}

type suiteElement struct {
	Name string `xml:"name,attr"`
	totals
	Skipped int             `xml:"skipped,attr"` // The root has none in Jenkins' schema.
	Mark    propertyElement `xml:"properties>property"`
	Cases   []*judgedTest   `xml:"testcase"`
}

type propertyElement struct {
	Name  string `xml:"name,attr"`
	Value string `xml:"value,attr"`
}

type totals struct {
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Time     string `xml:"time,attr"`
	skipped  int
}

func suiteOf(runID string, tests []*judgedTest) suiteElement {
	sum := totalsOf(tests)
	return suiteElement{
		Name:    inertName(withVariant(tests[0].class(), tests[0].Variant)),
		totals:  sum,
		Skipped: sum.skipped,
		Mark:    propertyElement{Name: parse.JudgedProperty, Value: inertName(runID)},
		Cases:   tests,
	}
}

func totalsOf(tests []*judgedTest) totals {
	sum, seconds := totals{Tests: len(tests)}, 0.0
	for _, t := range tests {
		seconds += t.seconds()
		switch t.standing() {
		case failed:
			sum.Failures++
		case errored:
			sum.Errors++
		case skipped:
			sum.skipped++
		}
	}
	sum.Time = duration(seconds)
	return sum
}

func duration(seconds float64) string { return strconv.FormatFloat(seconds, 'f', 3, 64) }
