package junit

import "strings"

// isNextestStress reports whether the suite is one round of --stress-count or --stress-duration.
func (s *suite) isNextestStress() bool { return strings.Contains(s.name, "@stress-") }

func (c *testcase) isNextestSetUp() bool { return strings.HasPrefix(c.Suite, "@setup-script:") }

// readFlakyResult takes back the failure that flaky-result = "fail" puts in the place of a pass on
// retry. The project wants that run red, and the report does not show whether fail-fast stopped it there.
func (p *parser) readFlakyResult(c *testcase) {
	if len(c.faults) != 1 || c.faults[0].kind != "flaky failure" || len(c.flaky) == 0 || len(c.reruns) > 0 {
		return
	}
	c.faults = nil
	p.Lose(`nextest failed %s for being flaky, and may have stopped there; `+
		`set its flaky-result to "pass" to let a retry count`, c.Test)
}
