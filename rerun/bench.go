package rerun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// bench runs one test under the conditions of experiments. Nothing that it runs is recorded.
type bench struct {
	executor
	// whole is a run of the whole command, which has the test.
	whole *outcome
	test  evidence.Test
	// home is the folder of that run, which differs from Dir in a scratch work tree.
	home string
	// answers holds what the framework was asked about this folder, by the question.
	answers map[string][]string
	// inBuild is set within a build, whose reports a line would overwrite if it were run as it is.
	inBuild bool
}

func newBench(x *executor, whole *outcome, test evidence.Test) *bench {
	if whole.byTest == nil {
		whole.index()
	}
	return &bench{executor: *x, whole: whole, test: test, home: x.Dir, answers: map[string][]string{}}
}

// of returns the bench for another test.
func (b bench) of(test evidence.Test) *bench {
	b.test = test
	return &b
}

// remember asks each question once.
func (b *bench) remember(question string, ask func() ([]string, error)) (answer []string, err error) {
	answer, known := b.answers[question]
	if !known {
		if answer, err = ask(); err == nil {
			b.answers[question] = answer
		}
	}
	return answer, err
}

// Run implements [experiment.Bench].
func (b *bench) Run(ctx context.Context, c experiment.Condition) (experiment.Sample, error) {
	// A condition may make some test hang. The least limit has room to build Go's standard library.
	const least, slowdown = 2 * time.Minute, 20
	limited, cancel := context.WithTimeout(ctx, max(least, slowdown*b.whole.took))
	defer cancel()
	out, err := b.runUnder(limited, c)
	if err != nil && limited.Err() != nil && ctx.Err() == nil {
		return experiment.Sample{}, nil
	} else if err != nil {
		return experiment.Sample{}, err
	}
	return b.sampleOf(out), nil
}

func (b *bench) runUnder(ctx context.Context, c experiment.Condition) (*outcome, error) {
	x := b.executor
	x.runner = &trial{bench: b, condition: c}
	job := Job{Stage: evidence.StageRetry, Scope: All, pin: c.Pin, seed: c.Seed, freshTemp: !c.Whole}
	if !c.At.IsZero() {
		job.Shift = cmp.Or(time.Until(c.At).Round(time.Second), time.Second) // Zero would leave the clock alone.
	}
	out, err := x.execute(ctx, job)
	if errors.Is(err, errFixedClock) {
		err = unsupported("other dates, since " + err.Error())
	}
	return out, err
}

// sampleOf returns what an execution shows of the test.
func (b *bench) sampleOf(out *outcome) experiment.Sample {
	s := experiment.Sample{Took: out.took}
	for _, r := range out.Run.Results {
		test, _ := symptom.LostTest(&r)
		if r.Outcome == evidence.Skip || symptom.IsBystander(&r) {
			continue
		}
		if test == b.test {
			s.Failed = append(s.Failed, failed(r))
		}
		switch own := test == b.test || isWithin(test, b.test); {
		case !failed(r), isWithin(b.test, test):
		case !own:
			s.Others = append(s.Others, r)
		case s.Failure.Message+s.Failure.Stack == "": // A parent says nothing of its subtest's failure.
			s.Failure = r
			s.Failure.Message = strings.ReplaceAll(r.Message, b.Dir, b.home)
			s.Failure.Stack = strings.ReplaceAll(r.Stack, b.Dir, b.home)
		}
	}
	if out.repeats != nil && s.Ran() {
		s.Failed = out.repeats
	}
	return s
}

// isWithin reports whether the test is a subtest of the other, at any depth.
func isWithin(test, other evidence.Test) bool {
	return test.Suite == other.Suite && other.Name != "" && strings.HasPrefix(test.Name, other.Name+"/")
}

// subject returns what the run of the whole command shows.
func (b *bench) subject(now time.Time) experiment.Subject {
	s := experiment.Subject{
		Test: b.test, Whole: b.sampleOf(b.whole), Shuffle: parseSeed(b.whole.shuffle), Now: now,
		Others: b.companions(b.whole.begun), Before: b.before(b.whole.begun),
	}
	if lab, ok := b.runner.(lab); ok {
		s.Sources = lab.sources()
	}
	return s
}

func parseSeed(seed string) int64 {
	n, _ := strconv.ParseInt(seed, 10, 64) // What is no number is no seed.
	return n
}

// before returns the companions that come before the test in a run's order.
func (b *bench) before(order []evidence.Test) []evidence.Test {
	return b.companions(order[:max(slices.Index(order, b.test), 0)])
}

// companions keeps those of the tests that the command runs, and that can run before the test.
func (b *bench) companions(tests []evidence.Test) []evidence.Test {
	lab, ok := b.runner.(lab)
	return slices.DeleteFunc(slices.Clone(tests), func(other evidence.Test) bool {
		return !ok || other.Name == "" || other == b.test || !b.whole.ranToEnd(other) || !lab.canAccompany(b.test, other)
	})
}

// recipe returns the command for a condition. It has no words if they are known only to an embedder's runner.
func (b *bench) recipe(ctx context.Context, c experiment.Condition, dir string) (r recipe, err error) {
	if lab, ok := b.runner.(lab); ok {
		r, err = lab.recipe(ctx, b, c, dir)
	} else if !c.Whole {
		err = unsupported("picking tests out of this command")
	} else if known, ok := b.runner.(interface{ asGiven(dir string) recipe }); ok {
		r = known.asGiven(dir)
	}
	if err != nil {
		return r, err
	}
	return r, r.setMachine(c)
}

// trial is the runner of one execution on a bench.
type trial struct {
	bench     *bench
	condition experiment.Condition
	inner     Runner
}

func (t *trial) Command(ctx context.Context, job Job) (Command, error) {
	r, err := t.bench.recipe(ctx, t.condition, job.Scratch)
	if err != nil {
		return Command{}, err
	}
	// A new runner draws a new seed for a random order, as the user's command would.
	switch known := t.bench.runner.(type) {
	case lab:
		t.inner, err = New(slices.Concat(r.env, r.args))
	case template:
		t.inner, err = NewTemplate(known.Template)
	default:
		t.inner = known
	}
	if err != nil {
		return Command{}, err
	}
	c, err := t.inner.Command(ctx, job)
	if len(r.setup) > 0 {
		script := `d=$1 && shift && ` + strings.Join(r.setup, " && ") + ` && exec "$@"`
		r.wrapper = append([]string{"sh", "-c", script, "sh", job.Scratch}, r.wrapper...)
	}
	if c.Files == nil {
		c.Files = map[string]string{}
	}
	maps.Copy(c.Files, r.files)
	c.Args, c.Env = slices.Concat(r.wrapper, c.Args), slices.Concat(r.env, c.Env)
	c.ShiftsClock = c.ShiftsClock || r.setsClock
	return c, err
}

func (t *trial) Read(ctx context.Context, job Job, out Output) Report {
	return t.inner.Read(ctx, job, out)
}

// runWhole runs the whole command, as an experiment.
func (x *executor) runWhole(ctx context.Context) (*outcome, error) {
	return (&bench{executor: *x}).runUnder(ctx, experiment.Condition{Whole: true})
}

// find returns the one test of the execution that has the name, or else has it before its parameters.
func (o *outcome) find(name string) (evidence.Test, error) {
	var found []evidence.Test
	for _, fits := range []func(evidence.Test) bool{
		func(t evidence.Test) bool { return t.Name == name || t.String() == name },
		func(t evidence.Test) bool { return t.IsNamed(name) },
		func(t evidence.Test) bool { return hasParameters(t, name) },
	} {
		found = slices.DeleteFunc(slices.Clone(o.begun), func(t evidence.Test) bool { return t.Name == "" || !fits(t) })
		if len(found) > 0 {
			break
		}
	}
	switch {
	case len(found) > 1:
		return evidence.Test{}, fmt.Errorf("%q names %d tests; give one in full, such as %q", name, len(found), found[0])
	case len(found) == 1 && (o.ranToEnd(found[0]) || o.takenDown[found[0]]):
		return found[0], nil
	case len(found) == 1:
		return evidence.Test{}, fmt.Errorf("%s did not run: it was skipped", found[0])
	case len(o.begun) == 0 || o.Run.Incomplete != "":
		const broken = "%q did not run: %s (exit status %d). The command ended with:\n%s"
		return evidence.Test{}, fmt.Errorf(broken, name, o.Run.Incomplete, o.status, text.Ends(o.log, 1500))
	}
	return evidence.Test{}, fmt.Errorf("%q did not run: none of the command's %s has that name",
		name, text.Count(len(o.begun), "test"))
}

// hasParameters reports whether the test has that name before its parameters.
func hasParameters(t evidence.Test, name string) bool {
	return strings.HasPrefix(t.Name, name+"[") || strings.HasPrefix(t.Name, name+"(")
}

// runLine runs a shell line as a user would, and reports whether the test failed.
func (b *bench) runLine(ctx context.Context, line string) (failed bool, err error) {
	temp, err := os.MkdirTemp("", "flakewarden-")
	if err != nil {
		return false, err
	}
	defer os.RemoveAll(temp)
	out, err := b.stream(ctx, b.process(Command{Args: []string{"sh", "-c", line}, Env: tempSettings(temp)}),
		Command{}, temp, unsifted)
	return out.Status != 0 && out.Status < firstShellStatus, err
}

// firstShellStatus is the lowest by which a shell says that it could not start a command.
const firstShellStatus = 126
