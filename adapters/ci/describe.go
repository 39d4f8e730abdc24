package ci

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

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
	// Logger hears, at the debug level, why something stayed unknown.
	Logger *slog.Logger
}

func (o Options) job() Job {
	if o.Getenv == nil {
		o.Getenv = os.Getenv
	}
	job, _ := Detect(o.Getenv)
	return job
}

// Describe fills in what the run lacks, from the CI system and then from git: its
// ID, commit, branch, author, URL, changed files and commit messages. It marks a
// fork's run as untrusted, and leaves Project and Time alone.
//
// What the run already has wins. If it has a commit other than the one checked
// out, nothing is taken from git. What cannot be found out stays empty, and
// ChangedFiles nil; the only error is that of ctx.
func Describe(ctx context.Context, run *evidence.Run, opts Options) error {
	job := opts.job()
	run.ID, run.URL = cmp.Or(run.ID, job.RunID), cmp.Or(run.URL, job.URL)
	run.Untrusted = run.Untrusted || job.Untrusted

	c, err := openCheckout(ctx, job, opts)
	if err == nil {
		// In CI nobody edits, so untracked source is the build's own output.
		c.status, err = c.repo.Status(ctx, job.System == "")
	}
	if err == nil && c.tested(ctx, run.Commit) {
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
	origin, _ := repo.Origin(ctx) // It is empty on an error.
	return repositoryPath(origin)
}

// The reasons why [ReadBase] may find no base, for [errors.Is].
var (
	// ErrNoCheckout means that the folder is not in a git checkout, or that git is not installed.
	ErrNoCheckout = git.ErrNoCheckout
	// ErrNoBase means that the clone lacks the base branch, as a shallow one may.
	ErrNoBase = git.ErrUnknownRevision
)

// ReadBase returns a file as it is on the branch that the work in the checkout is
// to be merged into: a pull request's base, or else the main branch. A file that
// a change must not alter for itself is read so. The name is relative to the
// repository's root, with forward slashes.
//
// It never reads the work tree, and reads the checked-out commit only on the main
// branch. If the base has no such file, the error wraps [io/fs.ErrNotExist].
func ReadBase(ctx context.Context, opts Options, name string) ([]byte, error) {
	repo, commit, err := baseOf(ctx, opts)
	if err != nil {
		return nil, err
	}
	return repo.ReadFile(ctx, commit, name)
}

func baseOf(ctx context.Context, opts Options) (repo *git.Repo, commit string, err error) {
	c, err := openCheckout(ctx, opts.job(), opts)
	if err != nil {
		return nil, "", err
	}
	if c.onMain(cmp.Or(c.job.Branch, c.repo.Branch(ctx))) && !c.job.elsewhere {
		return c.repo, c.head.Hash, nil
	}
	commit, err = c.base(ctx)
	return c.repo, commit, err
}

// Version is a file's content, until a commit changed or deleted it.
type Version struct {
	Content  []byte
	Replaced time.Time
}

// ReplacedOnBase returns the earlier versions of the file that [ReadBase] reads, newest first:
// up to 50 that were replaced since the given time, as far as the clone has them.
func ReplacedOnBase(ctx context.Context, opts Options, name string, since time.Time) ([]Version, error) {
	repo, commit, err := baseOf(ctx, opts)
	if err != nil {
		return nil, err
	}
	changes, err := repo.Replacements(ctx, commit, name, since)
	if err != nil {
		return nil, err
	}
	var versions []Version
	for _, change := range changes {
		content, err := repo.ReadFile(ctx, change.Parent, name)
		if err != nil {
			return versions, err
		}
		versions = append(versions, Version{content, change.Time})
	}
	return versions, nil
}

// Base returns the commit that [ReadBase] reads when the work is not the main branch's own.
func Base(ctx context.Context, opts Options) (string, error) {
	c, err := openCheckout(ctx, opts.job(), opts)
	if err != nil {
		return "", err
	}
	return c.base(ctx)
}

// checkout is a work tree, with what the CI system says about it.
type checkout struct {
	repo   *git.Repo
	status git.Status // read only to describe a run, since it looks at every file
	head   git.Commit
	job    Job
	mains  []string
}

func openCheckout(ctx context.Context, job Job, opts Options) (*checkout, error) {
	repo, err := git.Open(ctx, opts.Dir)
	if err != nil {
		return nil, err
	}
	c := &checkout{repo: repo, job: job, mains: []string{"main", "master"}}
	if main := cmp.Or(opts.MainBranch, job.DefaultBranch); main != "" {
		c.mains = []string{main}
	}
	c.head, err = repo.Commit(ctx, "HEAD")
	return c, err
}

// sameCommit allows either to be abbreviated.
func sameCommit(a, b string) bool {
	a, b = strings.ToLower(git.Committed(a)), strings.ToLower(git.Committed(b))
	n := min(len(a), len(b))
	return n >= 4 && a[:n] == b[:n]
}

// tested reports whether the checkout holds the code that the run tested.
func (c *checkout) tested(ctx context.Context, given string) bool {
	switch head := c.head.Hash; {
	case given != "":
		return sameCommit(given, head)
	case c.job.Commit == "", sameCommit(c.job.Commit, head), sameCommit(c.job.Tip, head):
		return true
	case c.job.elsewhere:
		return false
	}
	// The job checked out or made another commit of the same repository.
	_, err := c.repo.Resolve(ctx, c.job.Commit)
	return err == nil
}

func (c *checkout) onMain(branch string) bool {
	return c.job.Base == "" && slices.Contains(c.mains, branch)
}

// trialMerge reports whether HEAD is a pull request that the CI system merged into its base.
func (c *checkout) trialMerge() bool {
	return c.job.Tip != "" && len(c.head.Parents) == 2 && c.head.Parents[1] == c.job.Tip
}

func (c *checkout) base(ctx context.Context) (string, error) {
	if c.trialMerge() {
		return c.head.Parents[0], nil
	}
	if c.job.Base == "" {
		return c.repo.BranchTip(ctx, c.mains...)
	}
	if c.job.since != "" {
		if commit, err := c.repo.Resolve(ctx, c.job.since); err == nil {
			return commit, nil
		}
	}
	return c.repo.BranchTip(ctx, c.job.Base)
}

func (c *checkout) describe(ctx context.Context, run *evidence.Run) error {
	if c.job.Commit != "" && !sameCommit(c.job.Commit, c.head.Hash) && c.job.Base == "" && !c.job.Untrusted {
		// The job's own branch, author and push are about another commit.
		c.job.Branch, c.job.Author, c.job.since = cmp.Or(c.status.Branch, c.job.Branch), "", ""
	}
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
	base, err := c.base(ctx)
	if err != nil {
		return "", fmt.Errorf("find where %s began: %w", cmp.Or(branch, "HEAD"), err)
	}
	from, err := c.repo.MergeBase(ctx, base, c.head.Hash)
	if from == c.head.Hash && (branch == "" || strings.HasPrefix(branch, "tags/")) { // A commit of the main branch.
		return parent, nil
	}
	return from, err
}
