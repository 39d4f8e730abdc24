package ci

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/flakewarden/flakewarden/internal/git"
)

// The reasons why [ReadBase] may find no base, for [errors.Is].
var (
	// ErrNoCheckout means that the folder is not in a git checkout, or that git is not installed.
	ErrNoCheckout = git.ErrNoCheckout
	// ErrNoBase means that the clone lacks the base branch, as a shallow one may.
	ErrNoBase = git.ErrUnknownRevision
	// ErrStaleBase means that the clone has a copy of the base branch, and nothing shows that to be current.
	ErrStaleBase = errors.New("this clone's copy of the base branch may be out of date")
)

// ReadBase returns a file as it is on the branch that the work in the checkout is
// to be merged into: a pull request's base, or else the main branch. A file that
// a change must not alter for itself is read so. The name is relative to the
// repository's root, with forward slashes.
//
// It never reads the work tree, and reads the checked-out commit only on the main
// branch. The commit is otherwise that of [Base]. If the base has no such file,
// the error wraps [io/fs.ErrNotExist].
func ReadBase(ctx context.Context, opts Options, name string) ([]byte, error) {
	repo, commit, err := baseOf(ctx, opts)
	if err != nil {
		return nil, err
	}
	return repo.ReadFile(ctx, commit, name)
}

func baseOf(ctx context.Context, opts Options) (repo *git.Repo, commit string, err error) {
	c, err := openCheckout(ctx, opts)
	if err != nil {
		return nil, "", err
	}
	if c.onMain(cmp.Or(c.job.Branch, c.repo.Branch(ctx))) && !c.job.elsewhere {
		return c.repo, c.head.Hash, nil
	}
	commit, err = c.tip(ctx, c.bases()...)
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

// Base is [Tip] of a pull request's base, or else of the main branch.
func Base(ctx context.Context, opts Options) (string, error) {
	c, err := openCheckout(ctx, opts)
	if err != nil {
		return "", err
	}
	return c.tip(ctx, c.bases()...)
}

func (c *checkout) bases() []string {
	if c.job.Base != "" {
		return []string{c.job.Base}
	}
	return c.mains
}

// knownBase returns a commit of the base that tells where the change began. It never asks origin.
func (c *checkout) knownBase(ctx context.Context) (string, error) {
	if c.job.Base != "" && c.job.since != "" {
		if commit, err := c.repo.Resolve(ctx, c.job.since); err == nil {
			return commit, nil
		}
	}
	branch, commit, err := c.copyOf(ctx, c.bases())
	if err != nil {
		return "", err
	}
	// With an old copy, all that the base has gained since would count as the change's.
	if last, ok := c.lastAnswer(branch); ok && last.Tip != "" {
		return last.Tip, nil
	}
	return commit, nil
}
