package rerun

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/internal/text"
)

// runAtMergeBase records what the failing tests do where the change left the main branch, as a run of that branch.
func (h Harness) runAtMergeBase(ctx context.Context, failing []evidence.Result) error {
	o := h.Options
	trees, err := openTrees(ctx, o.Dir)
	if err != nil {
		return err
	}
	defer trees.remove()
	branch, base, err := mergeBase(ctx, trees.repo, h.MainBranch)
	if err != nil {
		return err
	}
	if base == h.Run.Commit {
		return errors.New("this commit is on the main branch")
	}
	if o.Dir, err = trees.at(ctx, base); err != nil {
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
	if there, err = h.named(ctx, there); err != nil {
		return err
	}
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

// baseOfChange returns the commit without the change: the merge base or, for a commit of the main
// branch itself, the one that was last tested there, or else its parent.
func (h Harness) baseOfChange(ctx context.Context, repo *git.Repo, lastTested string) (string, error) {
	_, base, err := mergeBase(ctx, repo, h.MainBranch)
	if err != nil {
		if _, parents, _ := repo.Head(ctx); len(parents) == 2 && repo.Branch(ctx) == "" {
			return repo.Resolve(ctx, parents[0]) // CI has merged a pull request into its base, and fetched no branch.
		}
		return "", err
	}
	status, err := repo.Status(ctx, true)
	if err != nil || status.Version != base {
		return base, err
	}
	if shared, err := repo.MergeBase(ctx, "HEAD", git.Committed(lastTested)); err == nil && shared != base {
		return shared, nil
	}
	if parent, err := repo.Resolve(ctx, "HEAD~1"); err == nil {
		return parent, nil
	}
	return "", errors.New("the commit before this one is not in the clone")
}

// changesSince returns the files that differ from a commit, each with its path there or "".
// New source need not be tracked.
func changesSince(ctx context.Context, repo *git.Repo, base string) (map[string]string, error) {
	changes, err := repo.ChangesSince(ctx, base)
	if err != nil {
		return nil, err
	}
	untracked, err := repo.Untracked(ctx)
	for _, file := range untracked {
		if symptom.IsSource(file) {
			changes[file] = ""
		}
	}
	return changes, err
}

// changedSource returns the files that differ from a commit, and the index that tells which tests are in them.
func changedSource(ctx context.Context, repo *git.Repo, base string) (map[string]string, *testsource.Index, error) {
	changes, err := changesSince(ctx, repo, base)
	if err != nil {
		return nil, nil, err
	}
	index, err := sourceIndex(ctx, repo)
	return changes, index, err
}

// sourceIndex finds tests among the work tree's files, tracked or not.
func sourceIndex(ctx context.Context, repo *git.Repo) (*testsource.Index, error) {
	tracked, err := repo.Files(ctx)
	if err != nil {
		return nil, err
	}
	untracked, err := repo.Untracked(ctx)
	return testsource.NewIndex(testsource.Dir(repo.Root()), append(tracked, untracked...)), err
}
