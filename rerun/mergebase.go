package rerun

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
)

// runAtMergeBase records what the failing tests do where the change left the main branch, as a run of that branch.
func (h Harness) runAtMergeBase(ctx context.Context, failing []evidence.Result) error {
	o := h.Options
	repo, err := git.Open(ctx, o.Dir)
	if err != nil {
		return err
	}
	branch, base, err := mergeBase(ctx, repo, h.MainBranch)
	if err != nil {
		return err
	}
	if base == h.Run.Commit {
		return errors.New("this commit is on the main branch")
	}
	tree, remove, err := repo.WorkTree(ctx, base)
	if err != nil {
		return err
	}
	defer func() { _ = remove() }() // It is in the temporary folder.
	o.Dir, err = sameFolderIn(tree, repo.Root(), o.Dir)
	if err != nil {
		return err
	}

	o.sayf("running %s at the merge base, %s", text.Count(len(failing), "test"), text.ShortCommit(base))
	there, err := Once(ctx, h.Runner, failing, o)
	if err != nil {
		return err
	}
	if len(there.Results) == 0 {
		return errors.New(cmp.Or(there.Incomplete, "the tests are not there"))
	}
	there.ID, there.Commit, there.Branch = history.BaseRunID(h.Run.ID), base, branch
	there.Project, there.Variant, there.Untrusted = h.Run.Project, h.Run.Variant, h.Run.Untrusted
	there.Time = cmp.Or(h.Run.Time, h.Now()).Add(-time.Millisecond)
	return h.Engine.Record(ctx, there)
}

// mergeBase returns the main branch's name, and the commit at which HEAD left it.
func mergeBase(ctx context.Context, repo *git.Repo, mainBranch string) (branch, commit string, err error) {
	branch = cmp.Or(mainBranch, "main")
	tip, err := repo.BranchTip(ctx, branch)
	if err != nil && mainBranch == "" {
		branch = "master"
		tip, err = repo.BranchTip(ctx, branch)
	}
	if err != nil {
		return "", "", err
	}
	commit, err = repo.MergeBase(ctx, "HEAD", tip)
	return branch, commit, err
}

// sameFolderIn returns the place in another work tree of dir, which is under root.
// It lends that tree the installed dependencies, which git does not track.
func sameFolderIn(tree, root, dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err == nil {
		dir, err = filepath.Rel(root, dir)
	}
	if err != nil {
		return "", err
	}
	for _, folder := range []string{".", dir} {
		for _, name := range []string{"node_modules", ".venv", "venv"} {
			installed := filepath.Join(root, folder, name)
			if _, err := os.Stat(installed); err == nil {
				_ = os.Symlink(installed, filepath.Join(tree, folder, name)) // It may be there already.
			}
		}
	}
	return filepath.Join(tree, dir), nil
}
