package rerun

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/goout"
	"github.com/flakewarden/flakewarden/rerun/internal/leftover"
)

// A Runner knows one test framework: how to ask it for some tests, and how to
// read what it reports. It starts no tests itself, and so serves any host and clock.
type Runner interface {
	// Command returns what to execute for the job. Unless the job is at
	// [evidence.StageFirst], the command must use no cached result, must not stop
	// at the first failure, must keep the first run's seed and order, and must
	// overwrite none of the first run's files but those in [Command.Keep]. It may
	// run more tests than the job asks for.
	Command(ctx context.Context, job Job) (Command, error)

	// Read returns every attempt that the command reported. A report that is
	// missing or unreadable gives a run that is marked incomplete.
	Read(ctx context.Context, job Job, out Output) Report
}

// Scope is how much of the test command a job runs.
type Scope int

// The scopes of a job.
const (
	All    Scope = iota + 1 // everything that the user asked for
	Suites                  // the packages, files or classes of the job's tests, as they ran
	Alone                   // the job's one test
)

// Job is one execution of the test command.
type Job struct {
	Stage evidence.Stage
	Scope Scope
	// Tests are those that the job is for. Their text is untrusted.
	Tests []evidence.Result
	// Skip are tests to leave out, since they stop others from running.
	Skip []evidence.Test
	// Shift is how far the clock is moved. A rerun only moves it forward.
	Shift time.Duration
	// Dir is the working directory on this host. It is absolute.
	Dir string
	// Scratch is an empty folder on the host that runs the job. Join names to it with "/".
	Scratch string

	allowEmpty bool           // it may run no test
	first      *outcome       // the run that it repeats, if any
	left       leftover.Files // what earlier executions wrote

	// These are for an experiment.
	freshTemp bool           // it gets an empty temporary folder
	pin       evidence.Cause // the source of chance that follows seed
	seed      int
}

// isWholeRetry reports whether the job has to keep all that can fail the command, such as its reporters.
func (j Job) isWholeRetry() bool {
	return j.first != nil && j.Stage == evidence.StageRetry && j.Scope == All
}

// repeatsOrder reports whether the job is to keep the first run's seed and order. Another host is given a plain order.
func (j Job) repeatsOrder() bool { return j.first != nil && !j.isRemote() }

// Command is a program to execute, without a shell.
type Command struct {
	Args []string
	// Env holds NAME=VALUE settings to add to the environment.
	Env []string
	// Files are written to the job's scratch folder first, each under its name.
	Files map[string]string
	// Reports are the files, folders and globs where the command reports.
	Reports []string
	// Keep are the same for files that it overwrites. After a rerun they are put back.
	Keep []string
	// Show is set if the report is the command's standard output. It turns that
	// into what people should see, as it comes.
	Show func(w io.Writer, stdout io.Reader)
	// ShiftsClock says that the command sees to [Job.Shift] itself, without libfaketime.
	ShiftsClock bool

	keepsCacheInTemp bool // it would be slow with an empty temporary folder
	whole            bool // it runs everything, whatever the job's scope
	mayReorder       bool // its framework may take its order from a cache of what failed
	oneStream        bool // its standard error goes with its standard output, in order
}

// environment keeps package flaketest from retrying and recording what is retried and recorded here.
func (c Command) environment() []string { return append(slices.Clone(c.Env), goout.FlaketestOff) }

// Output is what a command left behind.
type Output struct {
	// Status is the exit status, or 128 and the number of the signal that ended it.
	Status int
	// Log is the start and the end of what it showed.
	Log string
	// Reports are the paths, on this host, of the report files that it wrote.
	Reports []string

	started time.Time
}

// Report is what a [Runner] makes of an [Output].
type Report struct {
	Run evidence.Run
	// Redo says what makes up for an incomplete Run: the [Suites] that had a
	// failure, or [All]. If it is zero, nothing does.
	Redo Scope
	// Final names the suites whose own failure stands, such as those that did not
	// build. They are not rerun, and they leave the run incomplete.
	Final []string
	// CanSkip says that the runner obeys [Job.Skip].
	CanSkip bool

	replay    json.RawMessage // what the runner needs to repeat this run's order
	seeds     []seed          // the seeds of a random order that the command announced
	reordered difference      // set if the framework shuffles, and takes no seed
	shuffle   string          // the seed of the run's random order, if it had one

	// done holds the steps of a build that must not be made twice, and whether each succeeded.
	// Reruns add to the first run's.
	done map[string]bool

	// These are for an experiment.
	nodes   map[evidence.Test]string // pytest's ID of each test
	repeats []bool                   // whether each repeat failed, where the report has them as one
}
