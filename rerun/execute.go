package rerun

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/rerun/internal/launch"
	"github.com/flakewarden/flakewarden/rerun/internal/process"
)

var errFixedClock = errors.New("the clock cannot be moved")

// executor carries out jobs, here or on the other host.
type executor struct {
	Options
	runner Runner
	host   string
	remote *remote
	jobs   int
	// atFirst is what the order caches held before the first run.
	atFirst memory
	// inScratchTree is set if Dir is in a work tree that is not the user's.
	inScratchTree bool
}

func newExecutor(runner Runner, o Options) (*executor, error) {
	o, err := o.withDefaults()
	if err != nil {
		return nil, err
	}
	if o.Dir, err = filepath.Abs(o.Dir); err != nil {
		return nil, err
	}
	if o.environ == nil {
		o.environ = launch.Unhooked(os.Environ()) // Another flakewarden may have started this one.
	}
	host, _ := os.Hostname()
	return &executor{Options: o, runner: runner, host: cmp.Or(host, "localhost")}, nil
}

func (x *executor) execute(ctx context.Context, job Job) (*outcome, error) {
	local, err := os.MkdirTemp("", "flakewarden-")
	if err != nil {
		return nil, fmt.Errorf("make a scratch folder: %w", err)
	}
	defer os.RemoveAll(local)

	out := &outcome{name: fmt.Sprintf("rerun-%d", x.jobs), host: x.host, stage: job.Stage}
	if x.jobs++; job.Stage == evidence.StageFirst {
		out.name = "run-" + strings.ToLower(rand.Text()[:12]) // Shards and later runs must not be taken for this one.
	}
	job.Dir, job.Scratch, job.allowEmpty = x.Dir, filepath.ToSlash(local), x.AllowEmpty
	run := x.runHere
	if job.isRemote() {
		run, out.host, job.Scratch = x.runThere, x.remote.name, x.remote.scratch()
	}
	command, err := x.runner.Command(ctx, job)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	output, err := run(ctx, job, command, local)
	if err != nil {
		return nil, err
	}
	out.args, out.reports, output.started = command.Args, output.Reports, start
	out.Report, out.status, out.log = x.runner.Read(ctx, job, output), output.Status, output.Log
	out.took, out.narrowed = time.Since(start), job.Scope != All && !command.whole
	if x.AllowEmpty && out.status == 0 && job.Stage == evidence.StageFirst && out.isEmpty() {
		out.Run.Incomplete = ""
	}
	out.settle(x.AllowEmpty)
	return out, context.Cause(ctx)
}

// executeFirst shows the tests' output to the command that launched them, if one did.
func (x *executor) executeFirst(ctx context.Context) (*outcome, error) {
	if l := x.launched; l != nil && l.stdout != nil {
		defer func(stdout, stderr io.Writer) { x.Stdout, x.Stderr = stdout, stderr }(x.Stdout, x.Stderr)
		x.Stdout, x.Stderr = l.stdout, l.stderr
	}
	return x.execute(ctx, Job{Scope: All})
}

func (j Job) isRemote() bool { return j.Stage == evidence.StageElsewhere && j.Scope != Alone }

func (x *executor) runHere(ctx context.Context, job Job, command Command, local string) (out Output, err error) {
	if command, err = prepare(job, command); err != nil {
		return out, err
	}
	spec := x.process(command)
	if command.mayReorder {
		if err := x.keepOrder(job); err != nil {
			return out, fmt.Errorf("keep the order of the tests: %w", err)
		}
	}
	if job.Stage == evidence.StageFirst {
		spec.Stdin = x.Stdin
	} else {
		restore, keepErr := keep(job.filesToKeep(command), local)
		if keepErr != nil {
			return out, keepErr
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	before := findFiles(x.Dir, command.Reports)
	stopObserving := job.left.Observe()
	out, err = x.stream(ctx, spec, command, local, unsifted)
	stopObserving()
	if err != nil {
		return out, err
	}
	written := findFiles(x.Dir, command.Reports).since(before)
	if job.Stage != evidence.StageFirst {
		written, err = copyAll(written, filepath.Join(local, "written")) // The first run's are about to return.
	}
	out.Reports = append(out.Reports, written...)
	return out, err
}

func (x *executor) process(c Command) process.Spec {
	return process.Spec{Args: c.Args, Env: slices.Concat(x.environ, c.environment()), Dir: x.Dir}
}

func unsifted(r io.Reader) io.Reader { return r }

// filesToKeep lists those of earlier runs that a rerun may overwrite.
func (j Job) filesToKeep(command Command) listing {
	files := findFiles(j.Dir, command.Keep).with(j.left.Reports())
	if j.first != nil {
		files.with(j.first.reports)
	}
	return files
}

// keepOrder lets a rerun start from the order caches that the first run started from.
func (x *executor) keepOrder(job Job) error {
	if job.Stage == evidence.StageFirst {
		x.atFirst = readMemory(x.Dir)
	} else if job.repeatsOrder() {
		return x.atFirst.restore(x.Dir)
	}
	return nil
}

// prepare writes the command's files, and gives it the clock and the folders that the job calls for.
func prepare(job Job, command Command) (Command, error) {
	for name, content := range command.Files {
		if err := os.WriteFile(filepath.Join(job.Scratch, name), []byte(content), 0o600); err != nil {
			return command, err
		}
	}
	if job.Shift != 0 && !command.ShiftsClock {
		faketime, err := exec.LookPath("faketime")
		if err != nil {
			return command, fmt.Errorf("%w without faketime (libfaketime) on PATH", errFixedClock)
		}
		command.Args = slices.Concat(faketimeCommand(faketime, job.Shift), command.Args)
		command.Env = slices.Concat(command.Env, faketimeSettings())
	}
	if job.Scope == Alone || job.freshTemp && !command.keepsCacheInTemp {
		command.Env = slices.Concat(command.Env, tempSettings(job.tempDir()))
		return command, os.Mkdir(job.tempDir(), 0o700)
	}
	return command, nil
}

// faketimeCommand leaves timers true: a shifted monotonic clock hangs waits on locks.
func faketimeCommand(program string, shift time.Duration) []string {
	return []string{program, "-m", "--exclude-monotonic", "-f", fmt.Sprintf("%+d", int64(shift.Seconds()))}
}

func faketimeSettings() []string { return []string{"NO_FAKE_STAT=1", "FAKETIME_FORCE_MONOTONIC_FIX=0"} }

func tempSettings(dir string) []string { return []string{"TMPDIR=" + dir, "TMP=" + dir, "TEMP=" + dir} }

func (j Job) hasOwnTemp() bool { return j.Scope == Alone || j.freshTemp }

// tempDir is the temporary folder of a test that runs alone.
func (j Job) tempDir() string { return filepath.Join(j.Scratch, "t") }

// stream runs a process and passes its output on. Standard output goes through sift first.
func (x *executor) stream(
	ctx context.Context, spec process.Spec, command Command, local string, sift func(io.Reader) io.Reader,
) (out Output, err error) {
	log := &transcript{}
	stdout := log.tee(x.Stdout)
	if !command.oneStream {
		spec.Stderr = func(r io.Reader) { _, _ = io.Copy(log.tee(x.Stderr), r) }
	}
	spec.Stdout = func(r io.Reader) { _, _ = io.Copy(stdout, sift(r)) }
	var saveErr error
	if command.Show != nil {
		saved, err := os.Create(filepath.Join(local, "stdout"))
		if err != nil {
			return out, err
		}
		defer saved.Close()
		out.Reports = []string{saved.Name()}
		spec.Stdout = func(r io.Reader) {
			r = io.TeeReader(sift(r), saved)
			command.Show(stdout, r)
			_, saveErr = io.Copy(io.Discard, r)
		}
	}
	out.Status, err = process.Run(ctx, spec, func() os.Signal { return stopSignal(ctx) })
	out.Log = log.kept.String()
	return out, errors.Join(err, saveErr)
}

func stopSignal(ctx context.Context) os.Signal {
	if i, ok := errors.AsType[Interrupted](context.Cause(ctx)); ok {
		return i.Signal
	}
	return syscall.SIGTERM
}

// transcript keeps the ends of what two streams show, and lets them share a writer.
type transcript struct {
	mu   sync.Mutex
	kept parse.Output
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// tee never fails: the tests must not block or die because nobody is watching.
func (t *transcript) tee(w io.Writer) io.Writer {
	return writerFunc(func(p []byte) (int, error) {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.kept.Add(p)
		_, _ = w.Write(p)
		return len(p), nil
	})
}
