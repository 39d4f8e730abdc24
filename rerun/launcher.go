package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/joblog"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/launch"
)

// ErrNoRunner is the error of a [Harness] whose command succeeded, but started no test runner that it knows.
var ErrNoRunner = errors.New("it started no test runner that flakewarden knows, and no report is named; " +
	"have the tests write one and name it with --report, or give --allow-empty if there may be no tests")

// launcherCommand is one that is no runner, but may start some. A [Harness] finds them. To [Run], it reports nothing.
type launcherCommand struct{ template }

// launch runs the command once, and hands each runner that it starts to use, as a
// harness of its own. What use returns is the exit status that the command sees.
func (h Harness) launch(
	ctx context.Context, l launcherCommand, use func(context.Context, Harness) (int, error),
) (out Output, unfinished, err error) {
	x, err := newExecutor(l, h.Options)
	if err != nil {
		return out, nil, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	shared := &transcript{} // Several runners may write at once.
	x.Stdout, x.Stderr = shared.tee(x.Stdout), shared.tee(x.Stderr)
	env, args := splitSettings(l.Template.Command)
	trap, err := launch.Start(ctx, slices.Concat(x.environ, env), func(ctx context.Context, call launch.Call) int {
		behind, err := h.behind(call, x)
		if errors.Is(err, ErrUnknownRunner) {
			return launch.Pass
		}
		status := 1
		if err == nil {
			status, err = use(ctx, behind)
		}
		if err != nil && ctx.Err() == nil {
			stop(err)
		}
		return status
	})
	command := Command{Args: args, Env: env}
	switch {
	case errors.Is(err, errors.ErrUnsupported):
		x.sayf("not looking for the test runners that %s starts: %v", args[0], err)
	case err != nil:
		return out, nil, fmt.Errorf("prepare to find the test runners: %w", err)
	default:
		command.Env = slices.Concat(env, trap.Settings)
		defer func() { unfinished = trap.Close() }()
	}
	spec := x.process(command)
	spec.Stdin = x.Stdin
	out, err = x.stream(ctx, spec, command, "", unsifted)
	return out, nil, cmp.Or(context.Cause(ctx), err)
}

// launchersOwn matches the variables that a launcher sets for itself, and that say nothing about the tests.
var launchersOwn = regexp.MustCompile(`^((npm|PNPM|pnpm|YARN|BERRY|COREPACK|TOX|PIP|JUST|FLAKEWARDEN)_\w*|` +
	`MAKE\w*|MFLAGS|INIT_CWD|PROJECT_CWD|NODE|COLOR|EDITOR|VIRTUAL_ENV|PATH|PWD|OLDPWD|SHLVL|_)=`)

// behind returns the harness of a runner that the command x has called.
func (h Harness) behind(call launch.Call, x *executor) (Harness, error) {
	// What the recipe set goes with the runner to another host, and into a line that reproduces a failure.
	set := slices.DeleteFunc(slices.Clone(call.Env), func(s string) bool {
		return slices.Contains(x.environ, s) || launchersOwn.MatchString(s) || !setting.MatchString(s)
	})
	runner, err := newRunner(slices.Concat(set, call.Args), call.Env)
	h.Runner, h.cell = runner, call.Env.Get("TOX_ENV_NAME")
	o := &h.Options
	o.launched = &launched{stdout: call.Stdout, stderr: call.Stderr}
	o.launched.folder, _ = filepath.Rel(x.Dir, call.Dir) // Without it, a line is for the runner's own folder.
	if o.ElsewhereDir != "" {
		o.ElsewhereDir = filepath.ToSlash(filepath.Join(o.ElsewhereDir, o.launched.folder))
	}
	o.Dir, o.environ, o.Stdin, o.Stdout, o.Stderr = call.Dir, call.Env, nil, x.Stdout, x.Stderr
	o.AllowEmpty = true // One of several runners may well have nothing to do.
	return h, err
}

// launched is how a runner stands to the command that started it.
type launched struct {
	// stdout and stderr get the first run's output, which the command may keep or read. It expects no other.
	stdout, stderr io.Writer
	// folder is the runner's, from the command's.
	folder string
}

// gatherBehind is [Harness.Gather] for a command that starts runners. Each is rerun and judged where it
// stands, and succeeds if nothing blocks. The command then goes on, or stops, by its own rules.
func (h Harness) gatherBehind(ctx context.Context, l launcherCommand) (evidence.Run, error) {
	all := &gathered{run: h.Run, ran: map[evidence.Test]int{}}
	out, unfinished, err := h.launch(ctx, l, all.add)
	if err != nil {
		return evidence.Run{}, err
	}
	run, name := all.run, filepath.Base(programOf(l.Template.Command))
	run.AllowEmpty = h.Options.AllowEmpty
	if unfinished != nil {
		run.MarkIncomplete(text.Line(unfinished.Error(), 300))
	}
	switch {
	case out.Status != 0 && !all.blocked:
		run.MarkIncomplete(fmt.Sprintf("%s exited with status %d, and no failed test explains that", name, out.Status))
		// A step that is no test has failed. That is no defect of a test, though the runner may be at fault.
		if _, explained := joblog.Read(out.Log).Explain(evidence.Result{}); explained {
			run.Log = out.Log
		}
		if all.runners == 0 {
			h.Options.sayf("%s: %v", name, ErrNoRunner)
		}
	case all.runners == 0 && run.Incomplete == "" && !run.AllowEmpty:
		return run, fmt.Errorf("%s: %w", name, ErrNoRunner)
	}
	return run, nil
}

func programOf(command []string) string {
	_, args := splitSettings(command)
	return args[0]
}

// gathered is what the runners behind one command have done so far.
type gathered struct {
	mu      sync.Mutex
	run     evidence.Run
	runners int
	// blocked is set once the command has been told that a runner failed.
	blocked bool
	// ran counts the runners that have run each test.
	ran map[evidence.Test]int
}

// add runs one runner, and returns the exit status for the command.
func (g *gathered) add(ctx context.Context, h Harness) (status int, err error) {
	part, status, err := h.gather(ctx)
	if err != nil {
		return 1, err
	}
	g.keepApart(&part)
	if part.Counts().Failed > 0 || part.Incomplete != "" {
		alone := part
		alone.RanToEnd = part.Incomplete == "" // The other runners' tests are not lost, but still to come.
		assessment, err := h.Engine.Judge(ctx, alone)
		if err != nil {
			return 1, err
		}
		if status = max(status, 1); assessment.ExitCode() == 0 {
			status = 0
		}
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.runners, g.blocked = g.runners+1, g.blocked || status != 0
	g.run.Results = append(g.run.Results, part.Results...)
	g.run.Experiments = append(g.run.Experiments, part.Experiments...)
	part.Results, part.Experiments = nil, nil
	g.run, _ = g.run.Merge(part)
	return status, nil
}

// keepApart gives a variant to each suite that an earlier runner has run too, perhaps
// under other flags. Otherwise a pass here would make up for a failure there.
func (g *gathered) keepApart(part *evidence.Run) {
	g.mu.Lock()
	defer g.mu.Unlock()
	earlier, seen := map[evidence.Test]int{}, map[evidence.Test]bool{}
	for _, r := range part.Results {
		if r.Outcome != evidence.Skip && !seen[r.Test] {
			seen[r.Test] = true
			earlier[history.SuiteOf(r.Test)] = max(earlier[history.SuiteOf(r.Test)], g.ran[r.Test])
		}
	}
	for test := range seen {
		g.ran[test] = earlier[history.SuiteOf(test)] + 1
	}
	intake.EditTests(part, func(t *evidence.Test, _ string) {
		if n := earlier[history.SuiteOf(*t)]; n > 0 {
			t.Variant = intake.JoinVariants(t.Variant, fmt.Sprint("run-", n+1))
		}
	})
}

// errFound stops a command whose runner has been found and used.
var errFound = errors.New("the test's runner was found")

// Behind calls use with the harness of the runner that has the named test. That is h itself, unless its
// command only starts runners, as make does. The command is then run as far as that runner,
// and stopped. With no name, it is the first runner that has any test.
func (h Harness) Behind(ctx context.Context, name string, use func(Harness) error) error {
	l, isLauncher := h.Runner.(launcherCommand)
	if !isLauncher {
		return use(h)
	}
	h, err := h.begin()
	if err != nil {
		return err
	}
	var first sync.Once
	var used error
	quiet := h
	quiet.Options.Stdout, quiet.Options.Stderr = io.Discard, io.Discard
	_, _, err = quiet.launch(ctx, l, func(launching context.Context, behind Harness) (int, error) {
		x, err := newExecutor(behind.Runner, behind.Options)
		if err != nil {
			return 1, err
		}
		whole, err := x.runWhole(launching)
		if err != nil {
			return 1, err
		}
		wanted := func(t evidence.Test) bool { return name == "" || t.IsNamed(name) || hasParameters(t, name) }
		if !slices.ContainsFunc(whole.begun, wanted) {
			return whole.status, nil
		}
		behind.Options.Stdout, behind.Options.Stderr = h.Options.Stdout, h.Options.Stderr
		behind.Options.launched = &launched{folder: behind.Options.launched.folder}
		first.Do(func() { used = use(behind) })
		return 1, errFound
	})
	if errors.Is(err, errFound) {
		return used
	}
	const missing = "%s started no test runner that ran %s; check the name, or give the runner's own command"
	return cmp.Or(err, fmt.Errorf(missing, programOf(l.Template.Command), cmp.Or(name, "a test")))
}
