package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun"
)

// runAtMergeBase records what the failing tests do where the change left the main branch, as a run of that branch.
func (a *app) runAtMergeBase(cmd *cobra.Command, e *flakewarden.Engine, runner rerun.Runner, o rerun.Options, run evidence.Run, failing []evidence.Result) error {
	ctx := cmd.Context()
	repo, err := git.Open(ctx, "")
	if err != nil {
		return err
	}
	branch := a.repo.Settings().MainBranch
	if _, err := repo.BranchTip(ctx, "main"); err != nil {
		branch = cmp.Or(branch, "master")
	}
	branch = cmp.Or(branch, "main")
	tip, err := repo.BranchTip(ctx, branch)
	if err != nil {
		return err
	}
	base, err := repo.MergeBase(ctx, "HEAD", tip)
	if err != nil {
		return err
	} else if base == run.Commit {
		return errors.New("this commit is on the main branch")
	}
	tree, remove, err := repo.WorkTree(ctx, base)
	if err != nil {
		return err
	}
	defer func() { _ = remove() }() // It is in the temporary folder.
	if o.Dir, err = sameFolderIn(tree, repo.Root()); err != nil {
		return err
	}

	a.notef("running %s at the merge base, %s", text.Count(len(failing), "test"), text.ShortCommit(base))
	there, err := rerun.Once(ctx, runner, failing, o)
	if err != nil {
		return err
	} else if len(there.Results) == 0 {
		return errors.New(cmp.Or(there.Incomplete, "the tests are not there"))
	}
	there.ID, there.Project, there.Variant, there.Untrusted = run.ID+"-merge-base", run.Project, run.Variant, run.Untrusted
	there.Commit, there.Branch = base, branch
	there.Time = cmp.Or(run.Time, time.Now()).Add(-time.Millisecond)
	return e.Record(ctx, there)
}

// sameFolderIn returns the working directory's place in another work tree, and
// lends that tree the installed dependencies, which git does not track.
func sameFolderIn(tree, root string) (string, error) {
	dir, err := os.Getwd()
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
			if _, err := os.Stat(filepath.Join(root, folder, name)); err == nil {
				_ = os.Symlink(filepath.Join(root, folder, name), filepath.Join(tree, folder, name)) // It may be there already.
			}
		}
	}
	return filepath.Join(tree, dir), nil
}
