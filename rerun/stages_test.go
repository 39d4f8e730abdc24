//go:build unix

package rerun

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/rerun/internal/leftover"
)

// scripted answers each job with the next of its reports, and the last one from then on.
// A report is words: +name passes, -name fails, ~name is skipped, =name is a cached pass,
// !name is cut short by another test, ?name by a set-up,
// "lost" loses tests, and "exit" gives a failing status. The name "_" is the suite itself.
type scripted struct {
	reports []string
	jobs    []Job
}

func (s *scripted) words() []string {
	return strings.Fields(s.reports[min(len(s.jobs), len(s.reports))-1])
}

func (s *scripted) Command(_ context.Context, job Job) (Command, error) {
	s.jobs = append(s.jobs, job)
	for _, word := range s.words() {
		if word[0] == '-' || word == "exit" {
			return Command{Args: []string{"false"}, ShiftsClock: true}, nil
		}
	}
	return Command{Args: []string{"true"}, ShiftsClock: true}, nil
}

func (s *scripted) Read(context.Context, Job, Output) Report {
	r := Report{Redo: Suites, CanSkip: true}
	outcomes := map[byte]evidence.Outcome{'+': evidence.Pass, '=': evidence.Pass, '-': evidence.Fail, '~': evidence.Skip}
	for _, word := range s.words() {
		if word == "lost" {
			r.Run.Incomplete = "crashed"
		} else if word[0] == '!' || word[0] == '?' {
			res := evidence.Result{Test: evidence.Test{Suite: "p", Name: word[1:]}, Outcome: evidence.Fail, Message: "no db"}
			if word[0] == '!' {
				parse.DisownBystander(&res, "a crash")
			} else {
				parse.Disown(&res)
			}
			r.Run.Results = append(r.Run.Results, res)
		} else if outcome := outcomes[word[0]]; outcome != "" {
			res := evidence.Result{Test: evidence.Test{Suite: "p", Name: strings.Trim(word[1:], "_")}, Outcome: outcome, Cached: word[0] == '='}
			if outcome == evidence.Fail {
				res.Message = "got 1, want 2"
			}
			r.Run.Results = append(r.Run.Results, res)
		}
	}
	return r
}

// trace writes each attempt as its outcome's sign, its name, its stage and the first letter of any Repeat.
func trace(run evidence.Run) string {
	var words []string
	for _, r := range run.Results {
		sign := map[evidence.Outcome]string{"pass": "+", "fail": "-", "skip": "~"}[r.Outcome]
		words = append(words, fmt.Sprintf("%s%s%d%.1s", sign, r.Name, r.Stage, r.Repeat))
	}
	return strings.Join(words, " ")
}

func exitCode(t *testing.T, run evidence.Run) int {
	engine, err := flakewarden.New()
	require.NoError(t, err)
	run.ID = "1"
	assessment, err := engine.Triage(t.Context(), run)
	require.NoError(t, err)
	return assessment.ExitCode()
}

func TestStages(t *testing.T) {
	retries, once := Options{Stages: 1}, Options{Stages: 1, Retries: 1}
	for name, c := range map[string]struct {
		reports string
		options Options
		want    string
		exit    int
	}{
		"green":                                {"+a", Options{}, "+a0", 0},
		"passes on retry":                      {"-a +b | +a +b", Options{}, "-a0 +b0 +a1", 0},
		"passes later":                         {"-a | -a | -a | +a", Options{}, "-a0 -a1 -a1 +a2", 3},
		"passes only alone":                    {"-a | -a | -a | -a | -a | +a", Options{}, "-a0 -a1 -a1 -a2 -a2 +a3n", 1},
		"passes elsewhere":                     {"-a | -a | -a | -a | -a | +a", Options{Elsewhere: []string{"env"}}, "-a0 -a1 -a1 -a2 -a2 +a3", 3},
		"other host is down":                   {"-a", Options{Retries: 1, Elsewhere: []string{"false"}}, "-a0 -a1 -a2 -a2 -a3n", 1},
		"rerun matches nothing":                {"-a | +b", retries, "-a0 +b1", 1},
		"skip is no pass":                      {"-a | ~a", retries, "-a0", 1},
		"cached pass is no pass":               {"-a | =a", retries, "-a0", 1},
		"pass beside a failure":                {"-a | -a +a", retries, "-a0 -a1 +a1s -a1 +a1s", 3},
		"pass among the first samples":         {"-a +a | -a", retries, "-a0 +a0s -a1 -a1", 3},
		"every sample passes on retry":         {"-a +a | +a +a", retries, "-a0 +a0s +a1", 0},
		"command reruns only failures":         {"+b -a | +a", retries, "+b0 -a0 +a1n +a1n", 1},
		"neighbour comes from a cache":         {"+b -a | =b +a | +b +a", retries, "+b0 -a0 +a1n +a1", 0},
		"neighbour is skipped":                 {"+b -a | ~b +a | +b -a", retries, "+b0 -a0 +a1n -a1", 1},
		"neighbour was cached at first":        {"=b -a | +a", retries, "+b0 -a0 +a1", 0},
		"neighbour has a random name":          {"+b7 -a | +b9 +a", retries, "+b70 -a0 +b91 +a1", 0},
		"command resumes at the failure":       {"+b -a | +a +c", Options{Stages: 1, Retries: 1}, "+b0 -a0 +a1n +c1", 1},
		"nothing ran":                          {"", retries, "", 1},
		"nothing had to run":                   {"", Options{AllowEmpty: true}, "", 0},
		"nothing ran, and it failed":           {"exit", Options{AllowEmpty: true}, "", 1},
		"new failure stays":                    {"-a +b | +a -b", retries, "-a0 +b0 +a1 -b1 -b1 -b1", 3},
		"new failure is retried":               {"-a +b | +a -b | +a +b", retries, "-a0 +b0 +a1 -b1 +b1", 0},
		"moved clock breaks another":           {"-a +b | -a +b | +a -b", Options{Retries: 1}, "-a0 +b0 -a1 +a2", 3},
		"lost tests are run":                   {"-a lost | +a +b", retries, "-a0 +a1 +b1", 0},
		"bystander is run":                     {"-a !b lost | +a +b", retries, "-a0 +a1 +b1", 0},
		"bystander is skipped":                 {"-a !b lost | +a ~b", once, "-a0 +a1n +a1n", 1},
		"bystander is left out":                {"-a !b lost | +a", once, "-a0 +a1n +a1n", 1},
		"bystander gives way to another":       {"-a !b lost | +a +c", once, "-a0 +a1 +c1", 1},
		"lost subtest is skipped":              {"-a !a/b lost | ~a/b +a", once, "-a0 +a1", 1},
		"bystander is broken":                  {"-a !b lost | +a -b", once, "-a0 +a1 -b1 -b1", 1},
		"set-up passes":                        {"?a ?b lost | +a +b", once, "-0 -0 +a1 +b1 +1", 0},
		"set-up passes beside a failure":       {"?a -b lost | +a -b", once, "-0 -b0 +a1 -b1 +1", 1},
		"set-up fails for some":                {"?a ?b lost | +a ?b lost", once, "-0 -0 +a1 -1", 1},
		"bystanders are not many failures":     {"-a !b !c !d lost | +a +b +c +d", Options{MaxFailures: 2}, "-a0 +a1 +b1 +c1 +d1", 0},
		"lost test is broken":                  {"-a lost | +a -b", retries, "-a0 +a1 -b1 -b1 -b1", 1},
		"crash is stepped over":                {"-a lost | -a lost | -a lost | +b", retries, "-a0 -a1 -a1 +b1", 1},
		"loss that nothing makes up":           {"-a lost | lost", retries, "-a0", 1},
		"fail-fast is no crash":                {"-a lost | -a +b | -a -b | -a +b", retries, "-a0 -a1 +b1 -a1 -b1 -a1 +b1", 1},
		"status that no test explains":         {"+a exit | +a", retries, "+a0", 1},
		"status of a rerun":                    {"-a | +a exit | +a", retries, "-a0 +a1", 1},
		"set-up passes on retry":               {"-_ lost | +a", retries, "-0 +a1 +1", 0},
		"set-up fails in a rerun":              {"-a | -_ lost | +a", retries, "-a0 -1 +a1 +1", 0},
		"too many failures":                    {"-a -b -c | +a +b +c", Options{MaxFailures: 2}, "-a0 -b0 -c0", 1},
		"no time":                              {"-a | +a", Options{Budget: time.Nanosecond}, "-a0", 1},
		"known flake gets more":                {"-a | -a | -a | -a | +a", Options{FlakeRate: func(context.Context, evidence.Test) float64 { return 0.3 }}, "-a0 -a1 -a1 -a1 +a1", 0},
		"pass without the crasher is no proof": {"-b -a lost | -b -a lost | +b", Options{Stages: 1, Retries: 1}, "-b0 -a0 -b1 -a1 +b1n", 1},
	} {
		t.Run(name, func(t *testing.T) {
			c.options.Dir = t.TempDir()
			result, err := Run(t.Context(), &scripted{reports: strings.Split(c.reports, "|")}, c.options)
			require.NoError(t, err)
			assert.Equal(t, c.want, trace(result.Run))
			assert.Equal(t, c.exit, exitCode(t, result.Run))
		})
	}
}

func TestTheDefaultBudgetHasRoomForWholeRetries(t *testing.T) {
	cached := evidence.Result{Test: evidence.Test{Name: "a"}, Cached: true, Seconds: 3000}
	for want, first := range map[time.Duration]*outcome{
		10 * time.Minute:  {took: time.Second},
		198 * time.Minute: {took: time.Hour},
		396 * time.Minute: {took: 70 * time.Minute, Report: Report{Run: evidence.Run{Results: []evidence.Result{cached}}}},
	} {
		b := newBudget(0, time.Time{}, first)
		assert.Equal(t, want, b.total)
		assert.Equal(t, All, b.scope())
	}
}

func TestARetryWithoutRoomIsNarrowedAndSaysWhy(t *testing.T) {
	runner := &scripted{reports: []string{"-a", "+a"}}
	x, err := newExecutor(runner, Options{})
	require.NoError(t, err)
	first, err := x.execute(t.Context(), Job{Scope: All})
	require.NoError(t, err)
	first.took = 2 * time.Hour
	s := &stages{executor: x, ledger: newLedger(first), watch: leftover.Start(t.TempDir(), "", nil), budget: newBudget(time.Hour, time.Time{}, first)}
	require.NoError(t, s.run(t.Context()))

	run := s.finish()
	assert.Equal(t, "-a0 +a1n", trace(run))
	assert.Equal(t, Suites, runner.jobs[1].Scope)
	assert.Regexp(t, `takes 2h0m0s, and \S+ of the budget of 1h0m0s was left.*--budget of 6h3`, run.RetryNote)
	assert.Equal(t, 1, exitCode(t, run))
}

func TestRetriesAt(t *testing.T) {
	for rate, want := range map[float64]int{0: 0, 0.01: 1, 0.1: 2, 0.2: 3, 0.5: 7, 1: 10} {
		assert.Equal(t, want, retriesAt(rate), rate)
	}
}
