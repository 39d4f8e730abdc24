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
)

// scripted answers each job with the next of its reports, and the last one from then on.
// A report is words: +name passes, -name fails, ~name is skipped, =name is a cached pass,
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

// trace writes each attempt as its outcome's sign, its name and its stage.
func trace(run evidence.Run) string {
	var words []string
	for _, r := range run.Results {
		words = append(words, fmt.Sprint(map[evidence.Outcome]string{"pass": "+", "fail": "-", "skip": "~"}[r.Outcome], r.Name, int(r.Stage)))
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
	retries := Options{Stages: 1}
	for name, c := range map[string]struct {
		reports string
		options Options
		want    string
		exit    int
	}{
		"green":                                {"+a", Options{}, "+a0", 0},
		"passes on retry":                      {"-a +b | +a +b", Options{}, "-a0 +b0 +a1", 0},
		"passes later":                         {"-a | -a | -a | +a", Options{}, "-a0 -a1 -a1 +a2", 3},
		"passes only alone":                    {"-a | -a | -a | -a | -a | +a", Options{}, "-a0 -a1 -a1 -a2 -a2 +a3", 1},
		"passes elsewhere":                     {"-a | -a | -a | -a | -a | +a", Options{Elsewhere: []string{"env"}}, "-a0 -a1 -a1 -a2 -a2 +a3", 3},
		"other host is down":                   {"-a", Options{Retries: 1, Elsewhere: []string{"false"}}, "-a0 -a1 -a2 -a2 -a3", 1},
		"rerun matches nothing":                {"-a | +b", retries, "-a0 +b1", 1},
		"skip is no pass":                      {"-a | ~a", retries, "-a0", 1},
		"cached pass is no pass":               {"-a | =a", retries, "-a0", 1},
		"pass beside a failure":                {"-a | -a +a", retries, "-a0 -a1 -a1", 1},
		"new failure stays":                    {"-a +b | +a -b", retries, "-a0 +b0 +a1 -b1 -b1 -b1", 3},
		"new failure is retried":               {"-a +b | +a -b | +a +b", retries, "-a0 +b0 +a1 -b1 +b1", 0},
		"moved clock breaks another":           {"-a +b | -a +b | +a -b", Options{Retries: 1}, "-a0 +b0 -a1 +a2", 3},
		"lost tests are run":                   {"-a lost | +a +b", retries, "-a0 +a1 +b1", 0},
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
		"pass without the crasher is no proof": {"-b -a lost | -b -a lost | +b", Options{Stages: 1, Retries: 1}, "-b0 -a0 -b1 -a1", 1},
	} {
		t.Run(name, func(t *testing.T) {
			result, err := Run(t.Context(), &scripted{reports: strings.Split(c.reports, "|")}, c.options)
			require.NoError(t, err)
			assert.Equal(t, c.want, trace(result.Run))
			assert.Equal(t, c.exit, exitCode(t, result.Run))
		})
	}
}

func TestRetriesAt(t *testing.T) {
	for rate, want := range map[float64]int{0: 0, 0.01: 1, 0.1: 2, 0.2: 3, 0.5: 7, 1: 10} {
		assert.Equal(t, want, retriesAt(rate), rate)
	}
}

func TestVerify(t *testing.T) {
	for reports, want := range map[string]string{"+a -b": "+a0 +a0 +a0", "+a | -a | +a": "+a0 -a0"} {
		run, err := Verify(t.Context(), &scripted{reports: strings.Split(reports, "|")}, evidence.Result{Test: evidence.Test{Name: "a"}}, 3, Options{})
		require.NoError(t, err)
		assert.Equal(t, want, trace(run))
	}
	_, err := Verify(t.Context(), &scripted{reports: []string{"+a", "~a"}}, evidence.Result{Test: evidence.Test{Name: "a"}}, 3, Options{})
	assert.ErrorContains(t, err, "did not run")
}
