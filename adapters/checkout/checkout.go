// Package checkout takes a repository as an engine's input, just as the command
// does: its settings, its store, its CI job and git history, its owners and its
// quarantine file.
//
// [Load] reads the settings. [Checkout.Triage] is then all of "flakewarden
// triage", and [Checkout.Open] gives the wired engine for any other use.
//
// The package needs no cgo. Without it, notes on flaky source cover only Go.
package checkout

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/flakewarden/flakewarden/adapters/ci"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/stream"
)

// Options say where a checkout is. With the zero value it is found as by a command without flags.
type Options struct {
	// Dir stands in for the working directory in finding the settings, the store and
	// the repository. Paths of reports, logs and run files are opened as they are given.
	Dir string
	// SettingsFile must exist. The default is the nearest [DefaultSettingsFile]
	// from Dir up to the repository's root, if there is one.
	SettingsFile string
	// Override changes the settings after the file and the environment are read, as flags do.
	// It is called for each version of the file that is weighed.
	Override func(*Settings)
	// TrustWorkTree takes the settings file as it is on any branch. It is for trying
	// settings out, as in a replay, and never for a verdict that gates a change.
	TrustWorkTree bool
	// Provisional takes the base's settings as the clone has them, and so spares a CI job the
	// question to origin. It is for a run in which nothing fails: load again to judge a failure.
	Provisional bool
	// TestedHere says that the tests run in this checkout, as [ci.Options.TestedHere] does.
	TestedHere bool

	// Stdin is what the name "-" stands for among reports, logs and run files.
	// If it is nil, "-" is a name like any other.
	Stdin io.Reader
	// Getenv reads a variable. The default is [os.Getenv].
	Getenv func(string) string
	// Now is the clock. The default is [time.Now].
	Now func() time.Time

	// Note is told, in a sentence, what a person should know though the work goes on,
	// such as a quarantine file that does not apply. The text is untrusted, and calls
	// may come from several goroutines.
	Note func(sentence string)
	// Logger hears of the engine's own trouble, such as a classifier's error.
	Logger *slog.Logger

	places places
}

// Checkout is a repository with its settings. It holds nothing open, and is safe for concurrent use.
type Checkout struct {
	options  Options
	settings Settings
}

// Load reads the settings: off the main branch those of the base branch's file, so that a
// change cannot excuse itself. The store and the source are left until a call needs them.
func Load(ctx context.Context, options Options) (*Checkout, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if options.Getenv == nil {
		options.Getenv = os.Getenv
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	options.places = findPlaces(ctx, options.Dir)
	c := &Checkout{options: options}
	settings, err := c.readSettings(ctx)
	if err != nil {
		return nil, err
	}
	c.settings = settings
	return c, nil
}

// Settings returns the settings in force.
func (c *Checkout) Settings() Settings { return c.settings.clone() }

// Project returns the project that runs are recorded under. A file serves one
// repository, so only a shared store needs the name that CI or git gives.
func (c *Checkout) Project(ctx context.Context) string {
	switch {
	case c.settings.Project != nil:
		return *c.settings.Project
	case isAddress(c.settings.DB):
		return ci.Project(ctx, c.ciOptions())
	}
	return ""
}

// Projects returns the projects to read: the one that the settings name, or else nil for all.
func (c *Checkout) Projects() []string {
	if c.settings.Project == nil {
		return nil
	}
	return []string{*c.settings.Project}
}

// Describe fills in what the run lacks, as [ci.Describe] does, and its project too.
func (c *Checkout) Describe(ctx context.Context, run *evidence.Run) error {
	if run.Project == "" {
		run.Project = c.Project(ctx)
	}
	return ci.Describe(ctx, run, c.ciOptions())
}

// Root returns the top of the work tree or, outside a repository, [Options.Dir].
func (c *Checkout) Root(ctx context.Context) string {
	repo, err := git.Open(ctx, c.options.Dir)
	if err != nil {
		return cmp.Or(c.options.Dir, ".")
	}
	return repo.Root()
}

func (c *Checkout) ciOptions() ci.Options {
	return ci.Options{
		Dir: c.options.Dir, Getenv: c.options.Getenv, MainBranch: c.settings.MainBranch, Logger: c.options.Logger,
		TestedHere: c.options.TestedHere,
	}
}

func (c *Checkout) notef(format string, args ...any) {
	if c.options.Note != nil {
		c.options.Note(fmt.Sprintf(format, args...))
	}
}

func (c *Checkout) isStdin(name string) bool { return name == "-" && c.options.Stdin != nil }

func (c *Checkout) openInput(ctx context.Context, name string) (io.ReadCloser, error) {
	if c.isStdin(name) {
		return io.NopCloser(c.options.Stdin), nil
	}
	return stream.Open(ctx.Done(), name)
}

// inDir leaves a path as it is where it can, since errors show it.
func inDir(dir, path string) string {
	if dir == "" || path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
