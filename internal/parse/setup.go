package parse

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// BlameSetUps disowns the failures that a producer copied from a shared set-up onto its tests, and notes
// the loss. A test whose retry got past the set-up has had its turn, and is left as it is.
func (l *Losses) BlameSetUps(results []evidence.Result) {
	lost, counts := map[evidence.Test]bool{}, map[string]int{}
	var firsts []*evidence.Result // of each suite
	for i := range results {
		if res := &results[i]; res.Outcome == evidence.Fail && !res.Retried && res.Name != "" && inSharedSetUp(res) {
			lost[res.Test] = true
			if counts[res.Suite]++; counts[res.Suite] == 1 {
				firsts = append(firsts, res)
			}
		}
	}
	for i := 0; i < len(results) && len(lost) > 0; i++ {
		if res := &results[i]; res.Outcome == evidence.Fail && lost[res.Test] && inSharedSetUp(res) {
			Disown(res)
		}
	}
	for _, res := range firsts {
		l.Lose("a set-up in %s failed (%s)%s",
			cmp.Or(res.Suite, "a suite"), text.Line(res.Message, 120), Losing(counts[res.Suite]))
	}
}

var (
	// setUpMessage is how NUnit, MSTest, xUnit.net, Playwright and Node's runner start such a failure.
	setUpMessage = regexp.MustCompile(`^(?:OneTimeSetUp: |(?:Class|Assembly) Initialization method \S+ threw |` +
		`(?:\S+ : (?:One or more errors occurred\. \()?)?(?:Class|Collection|Assembly) fixture type '.*' threw |` +
		`"beforeAll" hook timeout |failed running before hook$)`)
	// jestBlockHook is a hook that its block called. Those of each test are called by the test.
	jestBlockHook = regexp.MustCompile(`at (?:async )?_callCircusHook .*\n\s*at (?:async )?_runTestsForDescribeBlock`)
	// jestHookTimeout has only the place where the hook was declared.
	jestHookTimeout = regexp.MustCompile(`Exceeded timeout of .* for a hook\..*\n.*\n\s*at (?:Object\.)?beforeAll `)
	pytestFixture   = regexp.MustCompile(`@\S*fixture\([^)]*scope ?= ?["'](?:class|module|package|session)["']|` +
		`(?:def|: in) (?:setup_class|setup_module|setUpClass|setUpModule)\b`)
)

// PytestSetUp starts the message of a test whose fixtures failed, in pytest's JUnit report.
const PytestSetUp = "failed on setup with "

// SharedFixture reports whether pytest's trace of a failed set-up is in one that outlives a test.
func SharedFixture(trace string) bool { return pytestFixture.MatchString(trace) }

// inSharedSetUp reports whether the failure itself shows that it came from a set-up of several tests.
func inSharedSetUp(res *evidence.Result) bool {
	trace, _, _ := strings.Cut(res.Stack, evidence.NextFailure)
	has := func(s string) bool { return strings.Contains(trace, s) } // It spares most traces the slower patterns.
	switch {
	case strings.HasPrefix(res.Message, PytestSetUp):
		return SharedFixture(trace)
	case has("_callCircusHook"):
		return jestBlockHook.MatchString(trace)
	case has(" for a hook."):
		return jestHookTimeout.MatchString(trace)
	}
	return setUpMessage.MatchString(res.Message) || has(".invokeBeforeAll") ||
		// The JVM runs a class's static blocks once, and fails each later test for the first one's error.
		has("at "+res.Suite+".<clinit>(") || strings.HasSuffix(res.Message, "Could not initialize class "+res.Suite)
}
