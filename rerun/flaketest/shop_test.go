package flaketest

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// shop is a separate module in a repository of its own, whose tests go wrong as a plan says.
type shop struct {
	testing.TB
	*gittest.Repo
	env []string
	// calls is the folder in which the latest command counted.
	calls string
}

func newShop(t testing.TB) *shop { return newModule(t, "testdata/shop") }

func newModule(t testing.TB, source string) *shop {
	t.Helper()
	testenv.SkipIfShort(t)
	s := &shop{TB: t, Repo: gittest.New(t)}
	require.NoError(t, os.CopyFS(s.Dir, os.DirFS(source)))
	testenv.Module(t, s.Dir, "example.com/shop")
	s.Commit("a@example.com", "Start", nil)
	// A CI job around this test is not the shop's.
	s.env = slices.DeleteFunc(os.Environ(), func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		isCI := slices.Contains([]string{"GITHUB_ACTIONS", "GITLAB_CI", "BUILDKITE", "CIRCLECI", "JENKINS_URL"}, name)
		return isCI || strings.HasPrefix(name, "FLAKEWARDEN_")
	})
	s.env = append(s.env, "GORACE=atexit_sleep_ms=0", "TMPDIR="+t.TempDir())
	return s
}

// run executes a command in a folder of the module.
func (s *shop) run(folder, plan string, command ...string) (output string, exit int) {
	s.Helper()
	s.calls = s.TempDir()
	cmd := exec.CommandContext(s.Context(), command[0], command[1:]...)
	cmd.Dir = filepath.Join(s.Dir, folder)
	cmd.Env = append(slices.Clone(s.env), "PLAN="+plan, "CALLS="+s.calls, "PWD="+cmd.Dir)
	out, err := cmd.CombinedOutput()
	require.NotNil(s, cmd.ProcessState, err)
	return string(out), cmd.ProcessState.ExitCode()
}

func (s *shop) goTest(plan string, args ...string) (output string, exit int) {
	s.Helper()
	return s.run(".", plan, append([]string{"go", "test", testenv.RaceFlag(), "-vet=off"}, args...)...)
}

// build compiles with the go command's arguments, and returns the program.
func (s *shop) build(args ...string) string {
	s.Helper()
	program := filepath.Join(s.TempDir(), "program")
	out, exit := s.run(".", "", slices.Concat([]string{"go"}, args[:1], []string{"-o", program}, args[1:])...)
	require.Zero(s, exit, out)
	return program
}

// compile returns a function that starts a package's tests as go test does, and spares it the linking each time.
func (s *shop) compile(folder string) func(s *shop, plan string, args ...string) (string, int) {
	s.Helper()
	binary := s.build("test", "-c", testenv.RaceFlag(), "-vet=off", "./"+folder)
	return func(s *shop, plan string, args ...string) (string, int) {
		s.Helper()
		return s.run(folder, plan, append([]string{binary, "-test.paniconexit0", "-test.timeout=10m0s"}, args...)...)
	}
}

func (s *shop) command() string {
	return s.build("build", testenv.RaceFlag(), "github.com/flakewarden/flakewarden/cmd/flakewarden")
}

// called returns how often the latest command came to that entry of the plan.
func (s *shop) called(name string) int {
	count, _ := os.ReadFile(filepath.Join(s.calls, name))
	return len(count)
}

func (s *shop) engine() *flakewarden.Engine {
	s.Helper()
	repo, err := checkout.Load(s.Context(), checkout.Options{Dir: s.Dir, Getenv: func(string) string { return "" }})
	require.NoError(s, err)
	engine, err := repo.Open(s.Context())
	require.NoError(s, err)
	s.Cleanup(func() { engine.Close() })
	return engine.Engine
}

func (s *shop) runs() (runs []evidence.Run) {
	s.Helper()
	for run, err := range s.engine().Store().Runs(s.Context(), evidence.RunQuery{}) {
		require.NoError(s, err)
		runs = append(runs, run)
	}
	return runs
}

// verdicts returns the latest verdict on each test, by its name.
func (s *shop) verdicts() map[string]evidence.Verdict {
	s.Helper()
	assessments, err := s.engine().Assessments(s.Context(), nil)
	require.NoError(s, err)
	verdicts := map[string]evidence.Verdict{}
	for _, a := range assessments {
		for _, v := range a.Verdicts {
			verdicts[v.Name] = v
		}
	}
	return verdicts
}
