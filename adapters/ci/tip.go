package ci

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/internal/record"
)

const (
	// longestJob is how old a fetch can be, and still be taken for this job's.
	longestJob = 6 * time.Hour
	// answerLife is how long origin's answer serves a job, whose test binaries may each want it.
	answerLife = 5 * time.Minute
)

// Tip returns a branch's latest commit. Outside CI that is the clone's copy, as last fetched.
//
// An agent may keep its clone, and a job may be run again weeks later. So in CI, unless the system has
// just named the commit, Tip asks origin, and fetches the commit if need be. If origin does not answer,
// and the job did not fetch the branch itself, Tip returns the clone's copy with an error that wraps
// [ErrStaleBase]. For a branch of which the clone has nothing, it asks nobody and returns [ErrNoBase].
func Tip(ctx context.Context, opts Options, branch string) (string, error) {
	c, err := openCheckout(ctx, opts)
	if err != nil {
		return "", err
	}
	return c.tip(ctx, branch)
}

// tip takes the first of the branches that the clone has.
func (c *checkout) tip(ctx context.Context, branches ...string) (string, error) {
	if c.job.fresh {
		if _, commit := c.named(ctx, branches); commit != "" {
			return commit, nil
		}
	}
	branch, commit, err := c.copyOf(ctx, branches)
	if err != nil || !c.mayBeStale {
		return commit, err
	}
	if origin, err := c.repo.Origin(ctx); origin == "" && err == nil { // The clone is no copy.
		return commit, nil
	}
	said := c.ask(ctx, branch)
	switch fetch := c.repo.LastFetch(); {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case said.Tip != "":
		return said.Tip, nil
	case time.Since(fetch.Time) < longestJob && fetch.Brought(branch, commit):
		return commit, nil
	}
	return commit, fmt.Errorf("%w, and %s; run 'git fetch origin +%s:refs/remotes/origin/%[3]s' in the job",
		ErrStaleBase, said.Failure, branch)
}

// named returns one of the branches and its tip as the CI system saw it, if the clone has that.
func (c *checkout) named(ctx context.Context, branches []string) (branch, commit string) {
	// A merge that the job checked out for itself could have any first parent.
	if slices.Contains(branches, c.job.Base) && c.trialMerge() && !c.moved {
		return c.job.Base, c.head.Parents[0]
	}
	if seen := c.job.seen; slices.Contains(branches, seen.branch) {
		commit, _ = c.repo.Resolve(ctx, seen.tip) // It is empty on an error.
		return seen.branch, commit
	}
	return "", ""
}

// copyOf returns the first of the branches of which the clone has a commit, however old.
func (c *checkout) copyOf(ctx context.Context, branches []string) (branch, commit string, err error) {
	for _, branch := range branches {
		if commit, err = c.repo.BranchTip(ctx, branch); err == nil {
			return branch, commit, nil
		}
	}
	if branch, commit := c.named(ctx, branches); commit != "" {
		return branch, commit, nil
	}
	if c.job.Base != "" && slices.Contains(branches, c.job.Base) {
		if commit, err := c.repo.Resolve(ctx, c.job.since); err == nil {
			return c.job.Base, commit, nil
		}
	}
	return "", "", err
}

// answer is what came of asking origin for a branch's tip. It is kept in the git folder.
type answer struct {
	// Job tells the job that asked from the next one in the same clone.
	Job          string
	Time         time.Time
	Tip, Failure string
}

func (c *checkout) ask(ctx context.Context, branch string) answer {
	if last, ok := c.lastAnswer(branch); ok {
		return last
	}
	tip, err := c.repo.OriginTip(ctx, branch)
	said := answer{Job: c.asker(), Time: time.Now(), Tip: tip}
	if err != nil {
		said.Tip, said.Failure = "", err.Error()
	}
	if ctx.Err() == nil {
		data, _ := json.Marshal(said)                       // Strings and times always encode.
		_ = os.WriteFile(c.answerFile(branch), data, 0o644) // Without it, or with half of it, the next call asks again.
	}
	return said
}

func (c *checkout) lastAnswer(branch string) (last answer, ok bool) {
	data, err := os.ReadFile(c.answerFile(branch))
	if err != nil || json.Unmarshal(data, &last) != nil {
		return answer{}, false
	}
	return last, last.Job == c.asker() && time.Since(last.Time).Abs() < answerLife
}

func (c *checkout) answerFile(branch string) string {
	return c.repo.PrivateFile("flakewarden-tip-" + record.Digest(branch)[:12])
}

func (c *checkout) asker() string {
	return record.Digest(c.job.RunID, c.head.Hash, c.repo.LastFetch().Time.UTC().String())
}
