package judge

import (
	"slices"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/joblog"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// jobSuite is the suite of the verdict on a job that died without a failed test.
const jobSuite = "job"

// Run is one run before the judge.
type Run struct {
	// Failures has one for each test that failed by itself, and not only through its subtests.
	Failures []*Failure
	// FailOnNewFlake and FailOnAnyFlake are set if the project wants such flakes red, though a retry passes.
	FailOnNewFlake, FailOnAnyFlake bool

	// incomplete is what the run itself shows of lost tests.
	incomplete    string
	reportMissing bool
	// log is what the runner's log says. It is read only if something failed.
	log joblog.Log
	// subtests lists the failed subtests of each parent that has no failure of its own.
	subtests map[evidence.Test][]evidence.Test
	// uncovered counts, once their Cover is set, the failures with neither a quarantine nor a pass on retry.
	uncovered     func() int
	mostUncovered int
}

// NewRun sorts out a run's cases, and sets their Testimony. If the run lost tests
// and no case says why, it adds one for the job itself, to be judged by its log.
func NewRun(run *evidence.Run, cases []*evidence.Case, options history.Options) *Run {
	repeats := repeatedReports(run)
	r := &Run{
		incomplete: lostTests(run, repeats, cases), reportMissing: reportMissing(run, repeats), subtests: subtestsOf(cases),
	}
	r.uncovered, r.mostUncovered = sync.OnceValue(r.countUncovered), options.MostNewFailures()
	own := slices.DeleteFunc(slices.Clone(cases), func(c *evidence.Case) bool { return r.subtests[c.Test] != nil })
	if r.incomplete != "" && run.Log != "" && !slices.ContainsFunc(own, crashed) {
		job := evidence.Result{Test: evidence.Test{Suite: jobSuite, Variant: run.Variant}, Outcome: evidence.Fail}
		own = append(own, history.NewCase(run, []evidence.Result{job}, nil, options))
	}
	if len(own) > 0 {
		r.log = joblog.Read(run.Log)
	}
	for _, c := range own {
		c.Testimony = r.log.ExplainAll(c.Failures())
		r.Failures = append(r.Failures, &Failure{Case: c, run: r})
	}
	return r
}

func (r *Run) countUncovered() (n int) {
	for _, f := range r.Failures {
		if f.Cover.ID == "" && !f.Case.Summary.PassedOnRetry {
			n++
		}
	}
	return n
}

// Cases returns the case of each failure.
func (r *Run) Cases() []*evidence.Case {
	cases := make([]*evidence.Case, len(r.Failures))
	for i, f := range r.Failures {
		cases[i] = f.Case
	}
	return cases
}

// Outcome reports whether a run with these verdicts blocks and, if so, whether it
// is red: running it again is not expected to help.
func (t Table) Outcome(r *Run, verdicts []evidence.Verdict) (blocks, red bool) {
	for _, v := range verdicts {
		blocks = blocks || v.Blocking
		red = red || v.Blocking && v.Label == evidence.RealDefect
	}
	for _, rule := range t {
		red = red || rule.red != nil && rule.red(r, verdicts)
	}
	return blocks || red, red
}

func crashed(c *evidence.Case) bool { return slices.ContainsFunc(c.Failures(), symptom.Crash) }
