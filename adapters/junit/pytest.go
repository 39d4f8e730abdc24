package junit

import (
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

func (s *suite) isPytest() bool { return s.name == "pytest" }

const unrecordedFailure = "the test failed and was retried; pytest-rerunfailures does not record why"

// inferPytestRetries fails each empty testcase that a namesake follows, which is
// how pytest-rerunfailures writes a failed attempt. The suite's total leaves those out.
func (s *suite) inferPytestRetries(results []evidence.Result) {
	if s.totalTests == len(s.cases) {
		return
	}
	spare := make(map[evidence.Test]int, len(s.cases))
	for _, c := range s.cases {
		spare[results[c.last].Test]++
	}
	asked := s.timesAsked(spare)
	retried := map[int32]bool{}
	for _, c := range s.cases {
		if res := &results[c.last]; spare[res.Test] > asked && res.Outcome == evidence.Pass {
			spare[res.Test]--
			retried[c.last] = true
		}
	}
	if len(retried) == 0 {
		return
	}
	next := map[evidence.Test]*evidence.Result{}
	for _, c := range slices.Backward(s.cases) {
		res := &results[c.last]
		if later := next[res.Test]; later != nil && retried[c.last] {
			res.Outcome, res.Retried, res.Repeat, res.Message = evidence.Fail, true, "", unrecordedFailure
			if later.Outcome == evidence.Fail {
				// One steady failure must not look like two kinds.
				res.Message, res.Stack = later.Message, later.Stack
			}
		}
		next[res.Test] = res
	}
}

// timesAsked returns how often each test was to run, as it does on every worker under `--dist each`.
func (s *suite) timesAsked(entries map[evidence.Test]int) int {
	times := s.totalTests / len(entries)
	for _, n := range entries {
		times = min(times, n)
	}
	return max(times, 1)
}
