package flaketest

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/rerun"
	"github.com/flakewarden/flakewarden/route"
)

const (
	// overtime is how long after -timeout retries may go on. A minute after it, go test kills the binary.
	overtime = 40 * time.Second
	// noVerdict is the command's exit code for an error.
	noVerdict = 2
)

// supervisor runs one package's tests in processes of their own, and has the engine judge them.
type supervisor struct {
	config
	pkg     string
	dir     string
	started time.Time
	output  *output
	said    sync.Map
}

// startDir is where each attempt has to start. TestMain may have left it by the time that it calls [Main].
var startDir, _ = os.Getwd() // Without one, an attempt starts in the working directory.

func newSupervisor(c config, pkg string) *supervisor {
	return &supervisor{config: c, pkg: pkg, dir: startDir, started: time.Now(), output: newOutput(os.Stdout, pkg)}
}

// run returns the exit code. An error means that no test has run.
func (s *supervisor) run() (int, error) {
	ctx, stop := rerun.UntilSignal(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGQUIT)
	defer stop()
	repo, err := s.load(ctx, true)
	if err != nil {
		return s.fail(err), nil
	}
	run := evidence.Run{Variant: s.variant}
	if err := repo.Describe(ctx, &run); err != nil {
		return s.fail(err), nil
	}
	// Each package is a run of its own, since its exit code must not wait for the others.
	run.ID = cmp.Or(run.ID, "local") + "-" + strings.ToLower(rand.Text()[:12])
	if run.Commit != "" {
		run.Commit += choiceMark()
	}
	engine, err := repo.Open(ctx, s.engine...)
	if err != nil {
		return 0, err
	}
	defer engine.Close()

	result, err := s.gather(ctx, rerun.Harness{Engine: engine.Engine, Run: run}, repo)
	switch {
	case err != nil && (ctx.Err() != nil || s.output.begun):
		return s.fail(err), nil
	case err != nil:
		return 0, err
	case result.Status != 0 && !s.output.begun && s.setup == nil:
		return 0, errors.New("TestMain fails in a second process; give its set-up to flaketest.WithSetup")
	case result.Status == 0 && len(result.Run.Results) == 0:
		s.output.finish(&result.Run, nil, true)
		return 0, nil
	}
	run = result.Fill(run)
	if len(run.Failed()) > 0 { // Only now is the base's true tip worth a question to origin.
		if repo, err = s.load(ctx, false); err == nil {
			engine, err = repo.Open(ctx, s.engine...)
		}
		if err != nil {
			return s.withoutVerdict(err, &run, result.Status), nil
		}
		defer engine.Close()
	}
	return s.judge(ctx, engine, run, result.Status), nil
}

// load may be called twice, and says nothing twice.
func (s *supervisor) load(ctx context.Context, provisional bool) (*checkout.Checkout, error) {
	note := func(sentence string) {
		if _, said := s.said.LoadOrStore(sentence, true); !said {
			s.output.note(sentence)
		}
	}
	return checkout.Load(ctx, checkout.Options{
		Dir: moduleOf(s.dir), Provisional: provisional, TestedHere: true,
		Note: note, Logger: slog.New(slog.NewTextHandler(s.output, nil)),
	})
}

// choiceMark keeps runs of some chosen tests apart from the commit's others. Whoever sees a test
// fail goes on to run it alone, and a pass without its neighbours must not prove it flaky.
func choiceMark() string {
	run, skip, short := flagValue("test.run"), flagValue("test.skip"), flagValue("test.short")
	if run == "" && skip == "" && short == "false" {
		return ""
	}
	return "+chosen." + record.Digest(run, skip, short)[:12]
}

// gather makes no experiments, since those need the tests built again.
func (s *supervisor) gather(ctx context.Context, h rerun.Harness, repo *checkout.Checkout) (rerun.Result, error) {
	binary, err := os.Executable()
	if err != nil {
		return rerun.Result{}, err
	}
	command := append([]string{binary}, os.Args[1:]...)
	if seed := flagValue("ginkgo.seed"); seed != "" { // Each process would draw its own.
		command = slices.Insert(command, 1, "-ginkgo.seed="+seed)
	}
	runner, err := rerun.GoBinary(s.pkg, command)
	if err != nil {
		return rerun.Result{}, err
	}
	return rerun.Run(ctx, shown{runner, s.output}, rerun.Options{
		Dir: s.dir, Progress: s.output.note, Stages: evidence.StageRetry, Retries: s.retries,
		FlakeRate: unlessQuarantined(h), Deadline: s.deadline(), AllowEmpty: true,
		SharedCheckout: true, PassOver: []string{repo.StoreFile()},
	})
}

// unlessQuarantined gives a known flake more retries, but not one that a person has quarantined.
// It needs none, and to fail so many would read as a failure that has turned steady.
func unlessQuarantined(h rerun.Harness) func(context.Context, evidence.Test) float64 {
	return func(ctx context.Context, test evidence.Test) float64 {
		quarantines, _ := h.Engine.Quarantines(ctx, h.Run.Project) // A store that fails says so at the triage.
		cell := evidence.Test{Suite: test.Suite, Name: test.Name, Variant: h.Run.Variant}
		if slices.ContainsFunc(quarantines, func(q route.Quarantine) bool { return q.Test == cell }) {
			return 0
		}
		return h.FlakeRate(ctx, test)
	}
}

func (s *supervisor) deadline() time.Time {
	timeout, _ := time.ParseDuration(flagValue("test.timeout")) // Package flag has checked it.
	if timeout <= 0 {
		return time.Time{}
	}
	return s.started.Add(timeout + overtime)
}

// judge records the run, and returns its exit code. With no verdict, the first attempt's status stands.
func (s *supervisor) judge(ctx context.Context, engine *checkout.Engine, run evidence.Run, status int) int {
	run.RanToEnd = run.Incomplete == ""
	if len(run.Failed()) > 0 {
		forgetResult()
	}
	assessment, err := engine.Triage(ctx, run)
	if err != nil {
		return s.withoutVerdict(err, &run, status)
	}
	s.output.finish(&run, assessment, assessment.ExitCode() == 0)
	return assessment.ExitCode()
}

func (s *supervisor) withoutVerdict(err error, run *evidence.Run, status int) int {
	s.output.note("there is no verdict, so no failure is excused: " + err.Error())
	s.output.finish(run, nil, status == 0)
	return min(status, 1)
}

func (s *supervisor) fail(err error) int {
	s.output.note(err.Error())
	s.output.finish(&evidence.Run{}, nil, false)
	return noVerdict
}

// forgetResult keeps go test from caching a pass that rests on a verdict: a quarantine can end, and
// a flake should be seen again. Without the log of what the tests read, go test caches nothing.
func forgetResult() {
	if log := flagValue("test.testlogfile"); log != "" {
		_ = os.Remove(log) // A crash leaves none.
	}
}

// shown gives each attempt's lines to the output.
type shown struct {
	rerun.Runner
	output *output
}

func (r shown) Command(ctx context.Context, job rerun.Job) (rerun.Command, error) {
	c, err := r.Runner.Command(ctx, job)
	c.Show = func(log io.Writer, stdout io.Reader) { r.output.attempt(io.TeeReader(stdout, log)) }
	return c, err
}

// moduleOf returns the folder in which the command would be run. In a repository, any other would do as well.
func moduleOf(dir string) string {
	for folder := dir; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	return dir
}
