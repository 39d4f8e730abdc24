package owners

import (
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// maxStackFiles bounds the files of a failure's stack that are suspected.
const maxStackFiles = 10

// atChangePoint returns the author of the commit from which the test failed more often on the main branch.
func (c *checkout) atChangePoint(ctx context.Context, onset Onset, failure evidence.Result, file string) Suggestion {
	if onset.At == nil {
		return Suggestion{}
	}
	point := onset.Point
	rise := fmt.Sprintf("its failure rate went from %.0f%% to %.0f%%", 100*point.RateBefore, 100*point.RateAfter)
	if c.repo != nil {
		commit, what, err := c.suspect(ctx, onset.Earliest, onset.Before, onset.At, failure, file)
		if err == nil && commit.Hash == "" {
			return Suggestion{}
		} else if err == nil {
			return Suggestion{
				Owner: commit.Email, Basis: ChangePoint, Commit: commit.Hash,
				Reason: fmt.Sprintf("Author of commit %s, %s %s.", text.ShortCommit(commit.Hash), what, rise),
			}
		}
	}
	if run := onset.At; isPerson(run.Author) {
		return Suggestion{
			Owner: run.Author, Basis: ChangePoint, Commit: git.Committed(run.Commit),
			Reason: fmt.Sprintf("Author of %s, at which %s.", describe(run), rise),
		}
	}
	return Suggestion{}
}

// suspect returns a person's commit that came shortly before the first failure
// and touched the code that fails, or else the one behind all that came since the
// run before. It returns none if several people are equally likely.
func (c *checkout) suspect(
	ctx context.Context, earliest, before, after *evidence.RunInfo, failure evidence.Result, file string,
) (commit git.Commit, what string, err error) {
	log := func(from *evidence.RunInfo, paths ...string) ([]git.Commit, error) {
		commits, err := c.repo.Log(ctx, git.Committed(from.Commit), git.Committed(after.Commit), paths...)
		return slices.DeleteFunc(commits, func(c git.Commit) bool { return !byPerson(c) }), err
	}
	between, err := log(before)
	if err != nil {
		return commit, "", err
	}
	if files := c.filesOf(failure, file); len(files) > 0 {
		if commits, _ := log(earliest, files...); len(commits) > 0 { // A shallow clone may not reach so far back.
			return commits[0], "which changed the test or a file in its stack shortly before", nil
		}
	}
	if len(between) > 0 && !slices.ContainsFunc(between, func(c git.Commit) bool { return c.Email != between[0].Email }) {
		return between[0], "at which", nil
	}
	if dir := path.Dir(file); dir != "." {
		if commits, _ := log(before, dir); len(commits) > 0 {
			return commits[0], "which changed the test's folder when", nil
		}
	}
	return commit, "", nil
}

// filesOf returns the test's file and the checkout's files in the failure's stack.
func (c *checkout) filesOf(failure evidence.Result, file string) (files []string) {
	if file != "" {
		files = append(files, file)
	}
	for _, frame := range symptom.Frames(failure.Message + "\n" + failure.Stack) {
		found := c.index.Files(frame.File)
		if len(found) == 1 && len(files) < maxStackFiles && !slices.Contains(files, found[0]) {
			files = append(files, found[0])
		}
	}
	return files
}
