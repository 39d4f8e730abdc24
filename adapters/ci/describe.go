package ci

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
)

// Options says where to look.
type Options struct {
	// Dir is a folder of the checkout. The default is the working directory.
	Dir string
	// Getenv reads a variable. The default is [os.Getenv].
	Getenv func(string) string
	// MainBranch is the project's main branch. The default is the one that the CI
	// system names, or else main or master.
	MainBranch string
	// TestedHere says that the tests ran in this checkout, even in a job that
	// otherwise reports on another workflow's.
	TestedHere bool
	// Offline takes the base as the clone has it, though CI may keep its clones, and never asks origin.
	Offline bool
	// Logger hears, at the debug level, why something stayed unknown.
	Logger *slog.Logger
}

func (o Options) getenv(name string) string {
	if o.Getenv == nil {
		return os.Getenv(name)
	}
	return o.Getenv(name)
}

func (o Options) job() Job {
	job, _ := Detect(o.getenv)
	return job
}

// Describe fills in what the run lacks, from the CI system and then from git: its
// ID, commit, branch, author, URL, changed files and commit messages. It marks a
// fork's run as untrusted, as it does one of code that it cannot place (see
// [Locate]), and leaves Project and Time alone.
//
// What the run already has wins. If it has a commit other than the one checked
// out, nothing is taken from git. What cannot be found out stays empty, and
// ChangedFiles nil; the only error is that of ctx.
func Describe(ctx context.Context, run *evidence.Run, opts Options) error {
	c, err := openCheckout(ctx, opts)
	job := c.job
	run.ID, run.URL = cmp.Or(run.ID, job.RunID), cmp.Or(run.URL, job.URL)
	run.Untrusted = run.Untrusted || job.Untrusted

	if err == nil {
		// In CI nobody edits, so untracked source is the build's own output.
		c.status, err = c.repo.Status(ctx, job.System == "")
	}
	if err == nil && c.tested(run.Commit) {
		err = c.describe(ctx, run)
	}
	if err != nil && opts.Logger != nil {
		opts.Logger.DebugContext(ctx, "git does not know the change", "cause", err)
	}
	run.Commit, run.Branch = cmp.Or(run.Commit, job.Commit), cmp.Or(run.Branch, job.Branch)
	if job.Commit == "" || sameCommit(run.Commit, job.Commit) || sameCommit(run.Commit, job.Tip) {
		run.Author = cmp.Or(run.Author, job.Author)
	}
	return ctx.Err()
}

// Project returns the repository's path, such as "acme/shop", from the CI system
// or else from git's origin. It is empty if neither knows.
func Project(ctx context.Context, opts Options) string {
	if project := opts.job().Project; project != "" {
		return project
	}
	repo, err := git.Open(ctx, opts.Dir)
	if err != nil {
		return ""
	}
	return originPath(ctx, repo)
}

func originPath(ctx context.Context, repo *git.Repo) string {
	origin, _ := repo.Origin(ctx) // It is empty on an error.
	return repositoryPath(origin)
}

func (c *checkout) describe(ctx context.Context, run *evidence.Run) error {
	run.Commit = cmp.Or(run.Commit, c.status.Version)
	run.Branch = cmp.Or(run.Branch, c.job.Branch, c.status.Branch)
	run.Author = cmp.Or(run.Author, c.job.Author, c.head.Email)
	if run.ChangedFiles != nil && run.CommitMessages != nil {
		return nil
	}

	files, commits, err := c.change(ctx, run.Branch)
	if err != nil && (c.job.Tip == "" || c.job.Tip == c.head.Hash) { // A trial merge's message says nothing.
		commits = []git.Commit{c.head}
	}
	if run.CommitMessages == nil {
		for _, commit := range slices.Backward(commits) {
			run.CommitMessages = append(run.CommitMessages, commit.Message)
		}
	}
	if run.ChangedFiles == nil && err == nil {
		files = append(files, c.status.Uncommitted...)
		slices.Sort(files)
		run.ChangedFiles = slices.Compact(files)
	}
	return err
}

// change returns the committed part of the change under test.
func (c *checkout) change(ctx context.Context, branch string) ([]string, []git.Commit, error) {
	from, err := c.start(ctx, branch)
	if err != nil {
		return nil, nil, err
	}
	files, err := c.repo.ChangedFiles(ctx, from, c.head.Hash)
	if err != nil || from == "" || slices.Equal(c.head.Parents, []string{from}) {
		return files, []git.Commit{c.head}, err
	}
	commits, err := c.repo.Log(ctx, from, c.head.Hash)
	return files, commits, err
}

// start returns the commit that the change builds on, or "" if the change is HEAD and that has no parent.
func (c *checkout) start(ctx context.Context, branch string) (string, error) {
	var parent string
	if len(c.head.Parents) > 0 {
		parent = c.head.Parents[0]
	}
	switch {
	case c.trialMerge():
		return parent, nil
	case !c.onMain(branch):
	case c.job.since == "", c.job.since == c.head.Hash, c.job.since == parent:
		return parent, nil
	default: // The whole push, or nothing: a part of it would pass for the whole.
		return c.repo.MergeBase(ctx, c.job.since, c.head.Hash)
	}
	base, err := c.knownBase(ctx)
	if err != nil {
		return "", fmt.Errorf("find where %s began: %w", cmp.Or(branch, "HEAD"), err)
	}
	from, err := c.repo.MergeBase(ctx, base, c.head.Hash)
	if from == c.head.Hash && (branch == "" || strings.HasPrefix(branch, "tags/")) { // A commit of the main branch.
		return parent, nil
	}
	return from, err
}
