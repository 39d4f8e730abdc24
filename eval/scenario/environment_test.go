package scenario

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

const (
	lostRunner = "##[error]The runner has received a shutdown signal. This can happen when the runner service is stopped."
	fullDisk   = "archive_test.go:24: write /tmp/orders.zip: no space left on device"
	refused    = "dial tcp 10.0.0.7:5432: connect: connection refused"
)

func TestAJobThatDiedGetsAVerdict(t *testing.T) {
	scenario(t, func(p *project) {
		run := p.run("main")
		run.Log = "go test ./...\n" + lostRunner
		v := p.expect(p.triage(run), evidence.Environment, 3)
		assert.Equal(p, evidence.Test{Suite: "job"}, v.Test())
		assert.Equal(p, evidence.LostRunner, v.Cause)
		assert.Contains(p, v.Reasons[0], "Line 2 of the runner's log")

		run = p.run("main")
		run.Log = "cart/add.go:9:2: undefined: total"
		p.expect(p.triage(run), evidence.RealDefect, 1)
	})
}

func TestTestimonyMustExplainEveryAttempt(t *testing.T) {
	p := newProject(t)
	assert.Equal(t, evidence.Retry, p.expect(p.on("one", fail(fullDisk)), evidence.Environment, 3).Action)
	p.expect(p.on("two", fail(fullDisk), fail(wrongTotal)), evidence.RealDefect, 1)

	run := p.run("three", fail(wrongTotal))
	run.Log = lostRunner
	p.expect(p.triage(run), evidence.RealDefect, 1)
}

func TestAnApplicationsLogIsNoTestimony(t *testing.T) {
	p := newProject(t)
	for i, log := range []string{
		"INFO server restarted with the new configuration",
		`level=error msg="failed to fetch prices: 503 Service Unavailable"`,
		"failed to fetch prices: connection reset by peer",
	} {
		run := p.run(fmt.Sprint("change", i), fail(refused))
		run.Log = log
		p.expect(p.triage(run), evidence.RealDefect, 1)
	}
	run := p.run("other", fail(refused))
	run.Log = lostRunner
	p.expect(p.triage(run), evidence.Environment, 3)
}

func TestAFaultThatFollowsOneBranchIsItsDefect(t *testing.T) {
	p := newProject(t)
	for range 2 {
		p.expect(p.on("feature", fail(fullDisk)), evidence.Environment, 3)
		p.steady(1)
	}
	p.expect(p.on("feature", fail(fullDisk)), evidence.RealDefect, 1)
}

func TestUnrelatedBranchesFailingAlikeAtOnce(t *testing.T) {
	burst := func(p *project, gap time.Duration, message string, branch func(int) string) (last *flakewarden.Assessment) {
		for i := range 4 {
			test := evidence.Test{Suite: fmt.Sprint("suite", i), Name: "Test"}
			p.on("main", evidence.Result{Test: test, Outcome: evidence.Pass})
		}
		for i := range 4 {
			p.now = p.now.Add(gap - time.Hour)
			test := evidence.Test{Suite: fmt.Sprint("suite", i), Name: "Test"}
			last = p.on(branch(i), evidence.Result{Test: test, Outcome: evidence.Fail, Message: fmt.Sprintf("s%d_test.go:9: %s", i, message)})
		}
		return last
	}
	many := func(i int) string { return fmt.Sprint("change", i) }
	scenario(t, func(p *project) {
		assert.Equal(p, evidence.Outage, p.expect(burst(p, time.Minute, refused, many), evidence.Environment, 3).Cause)
	})
	for name, a := range map[string]*flakewarden.Assessment{
		"days apart":     burst(newProject(t), 48*time.Hour, refused, many),
		"one branch":     burst(newProject(t), time.Minute, refused, func(int) string { return "change" }),
		"a wrong answer": burst(newProject(t), time.Minute, "total: got 3, want 4", many),
	} {
		assert.Equal(t, evidence.RealDefect, a.Verdicts[0].Label, name)
	}
}

func TestAnExcusedFaultNeedsNoAction(t *testing.T) {
	p := newProject(t)
	run := p.run("main", fail("write /tmp/cart: no space left on device"), pass())
	early, err := p.engine.Judge(t.Context(), run)
	require.NoError(t, err)
	for _, a := range []*flakewarden.Assessment{early, p.triage(run)} {
		assert.Equal(t, evidence.NoAction, p.expect(a, evidence.Environment, 0).Action)
	}
}
