//go:build unix

package rerun

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
)

// shop is a Go module in git, with an engine.
type shop struct {
	*testing.T
	*gittest.Repo
	engine *flakewarden.Engine
	coin   string
	said   []string
}

const shopHead = `package m
import "testing"
var limit int
func check(t *testing.T, bad bool) { if bad { t.Fatal("the total is cut short") } }
`

const (
	victim   = "func TestVictim(t *testing.T) { check(t, limit != 0) }\n"
	polluter = "func TestPolluter(t *testing.T) { limit = 12 }\n"
)

func newShop(t *testing.T, tests string) *shop {
	testenv.SkipIfShort(t)
	t.Parallel()
	s := &shop{T: t, Repo: gittest.New(t), coin: filepath.Join(t.TempDir(), "coin")}
	var err error
	s.engine, err = flakewarden.New(flakewarden.WithOwners(owners.New(owners.Options{Dir: s.Dir}).Ownership))
	require.NoError(t, err)
	s.Commit("a@example.com", "Start", map[string]string{
		"go.mod": "module m\ngo 1.26\n", "m_test.go": shopHead + tests, "m.go": s.total(0),
	})
	return s
}

// total is a source file whose Wrong is true at every nth call, of whatever process, from the first on. It stands in for chance.
func (s *shop) total(n int) string {
	return fmt.Sprintf(`package m
import "os"
func Wrong() bool { b, _ := os.ReadFile(%q); os.WriteFile(%[1]q, append(b, 0), 0o600); n := %d; return n > 0 && len(b)%%n == 0 }
`, s.coin, n)
}

func (s *shop) harness(flags ...string) Harness {
	runner, err := New(append([]string{"go", "test", "-vet=off", "-count=1", "."}, flags...))
	require.NoError(s, err)
	return Harness{
		Engine: s.engine, Runner: runner,
		Run:     evidence.Run{Commit: s.Git("rev-parse", "HEAD"), Branch: s.Git("branch", "--show-current"), ChangedFiles: []string{}},
		Options: Options{Dir: s.Dir, Stages: 1, Progress: func(line string) { s.said = append(s.said, line) }},
	}
}

func (s *shop) judge(h Harness) *flakewarden.Assessment {
	run, err := h.Gather(s.Context())
	require.NoError(s, err)
	a, err := s.engine.Triage(s.Context(), run)
	require.NoError(s, err)
	return a
}

func (s *shop) branch(name string, files map[string]string) {
	s.Git("switch", "--quiet", "--create", name, "main")
	s.Commit("b@example.com", "Change", files)
}

func (s *shop) recorded() (attempts []string) {
	for run, err := range s.engine.Store().Runs(s.Context(), evidence.RunQuery{}) {
		require.NoError(s, err)
		attempts = append(attempts, trace(run))
	}
	return attempts
}

func (s *shop) approveAll() {
	pending, err := s.engine.Queue().List(s.Context(), route.Filter{States: []route.State{route.Pending}})
	require.NoError(s, err)
	require.NotEmpty(s, pending)
	_, err = s.engine.Queue().DecideAll(s.Context(), pending, route.Decision{State: route.Approved, By: "c@example.com"})
	require.NoError(s, err)
}

func TestADiagnosisReachesLaterVerdictsAndGuidesVerify(t *testing.T) {
	s := newShop(t, victim+"func TestOther(t *testing.T) {}\n"+polluter)
	d, err := s.harness().Diagnose(t.Context(), "TestVictim")
	require.NoError(t, err)
	assert.Equal(t, evidence.Polluter, d.Cause)
	assert.Equal(t, []string{"m TestPolluter"}, d.Culprits)
	assert.Regexp(t, `^go test -vet=off -count=1 -shuffle=\d -run '\^TestPolluter\$\|\^TestVictim\$' \.$`, d.Command)
	assert.InDelta(t, 1, d.Rate, 0)
	assert.Empty(t, s.recorded(), "an experiment is no run")

	story, err := insight.Explain(t.Context(), s.engine.Store(), "", d.Test, insight.Options{})
	require.NoError(t, err)
	assert.Equal(t, d.Diagnosis, *story.Diagnosis)

	v, err := s.harness().VerifyFix(t.Context(), "TestVictim", 0)
	require.NoError(t, err)
	assert.True(t, v.Failed, "the usual order passes, and is no check")
	_, err = s.harness("-run=TestVictim").VerifyFix(t.Context(), "TestVictim", 0)
	assert.ErrorContains(t, err, "leaves out 1 test that ran before m TestVictim failed, such as m TestPolluter")

	s.branch("rename", map[string]string{"m_test.go": shopHead + victim + strings.Replace(polluter, "Polluter", "Limit", 1)})
	v, err = s.harness().VerifyFix(t.Context(), "TestVictim", 0)
	require.NoError(t, err)
	assert.True(t, v.Failed, "the polluter has only another name")

	s.branch("reorder", map[string]string{"m_test.go": shopHead + polluter + victim})
	verdict := s.judge(s.harness()).Verdicts[0]
	assert.Equal(t, d.Command, verdict.Reproduce)
	assert.Contains(t, verdict.Reasons, d.Reasons[0])
	assert.Equal(t, evidence.RealDefect, verdict.Label, "a diagnosis excuses nothing")

	s.branch("other", map[string]string{"m_test.go": shopHead + `func TestVictim(t *testing.T) { t.Fatal("no such table") }`})
	assert.Empty(t, s.judge(s.harness()).Verdicts[0].Reproduce, "it is of another failure")
}

func TestAnInterruptedDiagnosisGivesWhatIsKnown(t *testing.T) {
	s := newShop(t, victim+"func TestOther(t *testing.T) {}\n"+polluter)
	ctx, cancel := context.WithCancelCause(t.Context())
	h := s.harness()
	h.Options.Progress = func(line string) {
		if strings.HasSuffix(line, ": failed") {
			cancel(Interrupted{os.Interrupt})
		}
	}
	d, err := h.Diagnose(ctx, "TestVictim")
	require.ErrorIs(t, err, Interrupted{os.Interrupt})
	assert.True(t, d.Reproduced)
	assert.Equal(t, evidence.Unknown, d.Cause)
	assert.Contains(t, d.Command, "^TestOther$|^TestPolluter$|^TestVictim$")

	_, err = s.harness().Diagnose(t.Context(), "TestNone")
	assert.ErrorContains(t, err, "none of the command's 3 tests has that name")
}

func TestAnOrderIsOldOnlyIfItFailsAtTheBase(t *testing.T) {
	s := newShop(t, victim+polluter)
	bad := "-shuffle=2"
	require.Equal(t, []string{"TestPolluter", "TestVictim"}, goShuffle([]string{"TestVictim", "TestPolluter"}, 2))
	require.Equal(t, flakewarden.Green, s.judge(s.harness()).Status)

	s.branch("docs", map[string]string{"README.md": "Hello"})
	v := s.judge(s.harness(bad)).Verdicts[0]
	assert.Equal(t, []any{evidence.Flaky, evidence.Polluter, true}, []any{v.Label, v.Cause, v.Blocking})
	assert.Contains(t, v.Reproduce, "TestPolluter")
	assert.Equal(t, []string{"+TestVictim0 +TestPolluter0", "+TestPolluter0 -TestVictim0 -TestVictim1 -TestVictim1"}, s.recorded())
	s.approveAll()
	s.branch("more", map[string]string{"README.md": "Hi"})
	assert.Equal(t, flakewarden.Green, s.judge(s.harness(bad)).Status)

	// The fix is verified without its name, and its release is proposed.
	s.branch("fix", map[string]string{"m_test.go": shopHead + victim + "func TestPolluter(t *testing.T) {}\n"})
	all, err := s.harness().VerifyFixes(t.Context(), nil, 0)
	require.NoError(t, err)
	require.Len(t, all, 1)
	assert.True(t, all[0].Verified)
	assert.Equal(t, []string{"after TestPolluter", "in the whole command"}, all[0].Conditions)
	release, err := s.engine.Queue().Get(t.Context(), all[0].Proposal)
	require.NoError(t, err)
	assert.Equal(t, route.KindRelease, release.Kind)

	// Once that is merged, the same order is a new fault.
	s.Git("branch", "--force", "main", "fix")
	s.approveAll()
	s.branch("again", map[string]string{"m_test.go": shopHead + victim + polluter})
	a := s.judge(s.harness(bad))
	assert.Equal(t, flakewarden.Red, a.Status)
	assert.Contains(t, a.Verdicts[0].Reproduce, "TestPolluter")
}

const byChance = "func TestTotal(t *testing.T) { check(t, Wrong()) }\n"

func TestANewIntermittentFailureIsComparedWithTheBase(t *testing.T) {
	s := newShop(t, byChance)
	for i := range 10 {
		passed := evidence.Result{Test: evidence.Test{Suite: "m", Name: "TestTotal"}, Outcome: evidence.Pass}
		run := evidence.Run{Commit: fmt.Sprint("c", i), Branch: "main", Results: []evidence.Result{passed}}
		require.NoError(t, s.engine.Record(t.Context(), run))
	}
	// Each branch is judged by the steady history alone.
	judge := func(name string, files map[string]string) (evidence.Verdict, []evidence.Experiment) {
		s.branch(name, files)
		require.NoError(t, os.RemoveAll(s.coin))
		run, err := s.harness().Gather(t.Context())
		require.NoError(t, err)
		a, err := s.engine.Judge(t.Context(), run)
		require.NoError(t, err)
		assert.Equal(t, "-TestTotal0 +TestTotal1", trace(run))
		return a.Verdicts[0], run.Experiments
	}
	v, _ := judge("bug", map[string]string{"m.go": s.total(2)})
	assert.Equal(t, []any{evidence.Regression, evidence.Proved, true}, []any{v.Cause, v.Certainty, v.Blocking})

	s.Git("branch", "--force", "main", "bug")
	v, made := judge("comment", map[string]string{"m.go": s.total(2) + "// A comment.\n"})
	assert.False(t, v.Blocking)
	require.Len(t, made, 1)
	assert.Equal(t, made[0].Here, made[0].AtBase)

	v, made = judge("apart", map[string]string{"other/other.go": "package other\n", "README.md": "Hello"})
	assert.False(t, v.Blocking)
	assert.Empty(t, made, "the test does not import what changed")
}

func TestStressStopsANewPolluterAndANewFlake(t *testing.T) {
	const twice = "var ran bool\nfunc TestTwice(t *testing.T) { check(t, ran); ran = true%s }\n"
	s := newShop(t, victim+fmt.Sprintf(twice, ""))
	stressed := func(name, tests string) *flakewarden.Assessment {
		s.branch(name, map[string]string{"m_test.go": shopHead + tests})
		h := s.harness()
		h.StressNew, s.said = true, nil
		return s.judge(h)
	}
	a := stressed("polluter", victim+fmt.Sprintf(twice, "")+polluter)
	require.Len(t, a.Verdicts, 1)
	v := a.Verdicts[0]
	assert.Equal(t, []any{flakewarden.Red, "TestVictim", evidence.Regression}, []any{a.Status, v.Name, v.Cause})
	assert.Contains(t, strings.Join(v.Reasons, " "), "after TestPolluter")
	assert.Equal(t, []string{"stress 1 of 1: m TestPolluter"}, s.said)
	assert.Equal(t, []string{"+TestVictim0 +TestTwice0 +TestPolluter0"}, s.recorded(), "history has no failure of it")

	a = stressed("flake", victim+"var n int\nfunc TestNew(t *testing.T) { n++; check(t, n > 1) }\n")
	assert.Equal(t, flakewarden.Red, a.Status)
	assert.Contains(t, a.Verdicts[0].Reproduce, "-count=2 -run '^TestNew$'")

	a = stressed("edit", victim+fmt.Sprintf(twice, "; t.Log()"))
	assert.Equal(t, flakewarden.Green, a.Status)
	assert.Contains(t, s.said[1], "did so before this change")

	h := s.harness()
	h.StressNew, h.Options.Dir = true, t.TempDir()
	_, err := h.Gather(t.Context())
	assert.ErrorContains(t, err, "cannot be told from the old")
}

func TestBisectFindsACommitOfAMergedBranchAndSetsTheOwner(t *testing.T) {
	s := newShop(t, "")
	good := s.Git("rev-parse", "HEAD")
	s.Commit("a@example.com", "Add the test", map[string]string{"m_test.go": shopHead + byChance})
	s.branch("side", map[string]string{"a.txt": ""})
	culprit := s.Commit("d@example.com", "Round the total", map[string]string{"m.go": s.total(2)})
	s.Commit("b@example.com", "More", map[string]string{"b.txt": ""})
	s.Git("switch", "--quiet", "main")
	s.Commit("a@example.com", "Meanwhile", map[string]string{"c.txt": ""})
	s.Git("-c", "user.name=a", "-c", "user.email=a@example.com", "merge", "--quiet", "--no-edit", "side")
	s.Commit("a@example.com", "Later", map[string]string{"d.txt": ""})
	s.Write(map[string]string{"m.go": "unfinished work"})

	b, err := s.harness().Bisect(t.Context(), "TestTotal", good, "")
	require.NoError(t, err)
	assert.Equal(t, culprit, b.Commit)
	assert.GreaterOrEqual(t, b.Confidence, 0.95)
	assert.Equal(t, "M m.go", s.Git("status", "--porcelain"))
	assert.NotContains(t, s.Git("worktree", "list"), "\n")
	assert.Empty(t, s.recorded())

	s.Git("restore", "m.go")
	require.NoError(t, os.RemoveAll(s.coin))
	assert.Equal(t, "d@example.com", s.judge(s.harness()).Verdicts[0].Owner)

	_, err = s.harness().Bisect(t.Context(), "TestTotal", "HEAD", good)
	assert.ErrorContains(t, err, "does not come before")
}

func TestVerifyFixes(t *testing.T) {
	h := harness(t, "+a +b", "+a +b", "-a +b", "+a +b")
	all, err := h.VerifyFixes(t.Context(), []string{"a", "b"}, 0.1)
	require.NoError(t, err)
	assert.Equal(t, []any{true, false, 2}, []any{all[0].Failed, all[0].Verified, all[0].Passed})
	assert.Equal(t, []any{false, true, 29}, []any{all[1].Failed, all[1].Verified, all[1].Passed})
	assert.InDelta(t, 0.953, all[1].Confidence, 0.001)
	assert.Len(t, h.Runner.(*scripted).jobs, 29, "they share their runs")

	_, err = harness(t, "+a", "~a").VerifyFix(t.Context(), "a", 0.1)
	assert.ErrorContains(t, err, "did not run")
	_, err = h.VerifyFix(t.Context(), "a", 2)
	assert.ErrorContains(t, err, "from 0 to 1")
	_, err = Harness{}.VerifyFix(t.Context(), "a", 0.1)
	assert.ErrorContains(t, err, "needs an engine and a runner")

	h.Options.Budget = time.Nanosecond
	v, err := h.VerifyFix(t.Context(), "a", 0.1)
	require.NoError(t, err)
	assert.Equal(t, []any{false, false, 0.0}, []any{v.Failed, v.Verified, v.Confidence})
}

func TestVerifyGoesBackToTheTimeOfAFailureThatPassedLater(t *testing.T) {
	h := harness(t, "-a", "-a", "-a", "+a", "+a", "-a")
	h.Options.Stages, h.Run.Time = evidence.StageLater, leapDay
	run, err := h.Gather(t.Context())
	require.NoError(t, err)
	require.NoError(t, h.Engine.Record(t.Context(), run))
	v, err := h.VerifyFix(t.Context(), "a", 0)
	require.NoError(t, err)
	assert.True(t, v.Failed)
	assert.WithinDuration(t, leapDay, time.Now().Add(h.Runner.(*scripted).jobs[5].Shift), time.Hour)
}

func TestExperimentsLeaveTheBuildsReportAlone(t *testing.T) {
	s := newShop(t, "")
	s.Commit("a@example.com", "Add a test", map[string]string{"test_a.py": "import os\ndef test_a(): assert 'X' not in os.environ\n"})
	s.branch("topic", map[string]string{"test_b.py": "import os\ndef test_b(): os.environ['X'] = '1'\n"})
	h := s.harness()
	var err error
	h.Runner, err = New([]string{python(t), "-m", "pytest", "--junitxml=report.xml"})
	require.NoError(t, err)
	h.StressNew = true
	assert.Contains(t, s.judge(h).Verdicts[0].Reproduce, "test_b.py::test_b test_a.py::test_a")
	assert.NotContains(t, read(t, s.Dir, "report.xml"), "<failure")
}

func TestPythonImportsFromAScratchTreeOnlyThere(t *testing.T) {
	s := newShop(t, "")
	good := s.Commit("a@example.com", "Add a test", map[string]string{
		"src/shop.py": "total = 3\n", "test_a.py": "import shop\ndef test_a(): assert shop.total == 3\n",
	})
	bad := s.Commit("b@example.com", "Break it", map[string]string{"src/shop.py": "total = 22\n"})
	// The installed package is sound, as one is that points at a work tree with the fix in it.
	installed := folder(t, map[string]string{"shop.py": "total = 3\n"})
	s.Write(map[string]string{"conftest.py": fmt.Sprintf("import sys\nsys.path.append(%q)\n", installed)})
	s.Commit("a@example.com", "Install", nil)
	h := s.harness()
	var err error
	h.Runner, err = New([]string{python(t), "-m", "pytest"})
	require.NoError(t, err)

	v, err := h.VerifyFix(t.Context(), "test_a", 0.5)
	require.NoError(t, err)
	assert.True(t, v.Verified, "the user's own command finds the installed package, and not src")

	b, err := h.Bisect(t.Context(), "test_a", good, "")
	require.NoError(t, err)
	assert.Equal(t, bad, b.Commit)
}
