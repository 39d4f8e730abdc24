package rerun

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/intake"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// Bisection is what [Harness.Bisect] found.
type Bisection struct {
	evidence.Test
	// Origin has no commit if the test never failed, or fails at the good revision too.
	evidence.Origin
	evidence.Tally
	// Reason says in a sentence what the runs show.
	Reason string `json:"reason"`
}

// leastToOwn is the confidence from which a commit's author owns the flake.
const leastToOwn = 0.95

// Bisect finds the commit between two revisions that made a test flaky. An empty bad is HEAD.
// It runs the test in scratch work trees, under the condition of its diagnosis if it has one,
// until one commit is at least 95% sure, and then stores that as the flake's origin.
//
// If ctx ends, it returns the likeliest commit so far along with the error.
func (h Harness) Bisect(ctx context.Context, name, good, bad string) (Bisection, error) {
	h, x, err := h.beginExperiments()
	if err != nil {
		return Bisection{}, err
	}
	trees, err := openTrees(ctx, x.Dir)
	if err != nil {
		return Bisection{}, err
	}
	defer trees.remove()
	commits, err := commitsBetween(ctx, trees.repo, good, cmp.Or(bad, "HEAD"))
	if err != nil {
		return Bisection{}, err
	}
	limited, cancel := withBudget(ctx, time.Now().Add(cmp.Or(x.Budget, time.Hour)))
	defer cancel()
	x.inScratchTree = true
	if x.Dir, err = trees.at(limited, commits[len(commits)-1].Hash); err != nil {
		return Bisection{}, err
	}
	b, err := x.benchFor(limited, name)
	if err != nil {
		return Bisection{}, err
	}
	s := bisector{bench: b, trees: trees, benches: map[string]*bench{}}
	if s.condition, s.way, err = h.conditionToBisect(limited, b); err != nil {
		return Bisection{}, err
	}
	x.sayf("running it %s, at %s", s.condition, text.Count(len(commits), "commit"))

	found, err := s.search(limited, commits)
	if found.Commit != "" && found.Confidence >= leastToOwn && !h.Run.Untrusted {
		keep := func(f *history.Findings) { f.Origin = &found.Origin }
		store, lasting := h.Engine.Store(), context.WithoutCancel(ctx)
		err = cmp.Or(history.UpdateFindings(lasting, store, h.Run.Project, storedName(b.test), h.Now(), keep), err)
	}
	if errors.Is(err, errBudget) {
		found.Reason, err = found.Reason+" The budget ran out.", nil
	}
	return found, err
}

// commitsBetween returns the good commit, and those that lead from it to the bad one.
func commitsBetween(ctx context.Context, repo *git.Repo, good, bad string) ([]git.Commit, error) {
	start, err := repo.Commit(ctx, good)
	if err != nil {
		return nil, err
	}
	line, err := repo.Line(ctx, good, bad)
	if err != nil {
		return nil, err
	}
	if shared, err := repo.MergeBase(ctx, good, bad); err != nil || shared != start.Hash || len(line) == 0 {
		return nil, fmt.Errorf("%s does not come before %s; give a good revision that the bad one descends from", good, bad)
	}
	return append([]git.Commit{start}, line...), nil
}

// conditionToBisect returns the cheapest condition that is known to fail the test, and how it fails there.
func (h Harness) conditionToBisect(ctx context.Context, b *bench) (c experiment.Condition, way string, err error) {
	notebook, err := history.LoadNotebook(ctx, h.Engine.Store(), h.Run.Project)
	if err != nil {
		return c, "", err
	}
	if known := notebook[storedName(b.test)]; known.Condition != nil {
		err = json.Unmarshal(known.Condition, &c)
		c.With = b.companions(c.With)
		return c, known.Failure, err
	}
	found := experiment.Reproduce(ctx, b, b.subject(h.Now()), b.sayf)
	if !found.Reproduced {
		return experiment.Condition{Whole: true}, "", found.Stopped
	}
	return found.Repeat, history.WayOf(found.Failure), found.Stopped
}

// bisector runs one test at many commits.
type bisector struct {
	bench     *bench
	trees     *workTrees
	benches   map[string]*bench
	condition experiment.Condition
	way       string
}

// search goes on into the branch that a merge brought, if it comes to one.
func (s bisector) search(ctx context.Context, commits []git.Commit) (found Bisection, err error) {
	found = Bisection{Test: s.bench.test, Origin: evidence.Origin{Confidence: 1}}
	for {
		run := func(ctx context.Context, i int) (bool, error) { return s.runAt(ctx, commits[i]) }
		blame, err := experiment.Bisect(ctx, len(commits)-1, run)
		found.Runs, found.Failures = found.Runs+blame.Runs, found.Failures+blame.Failures
		if found.Commit != "" && (blame.Failures == 0 || blame.Commit == 0) {
			return found, err // The merge stands.
		}
		commit := commits[blame.Commit]
		found.describe(commit, blame, s.condition)
		if err != nil || found.Commit == "" || len(commit.Parents) < 2 || found.Confidence < leastToOwn {
			return found, err
		}
		merged, err := s.trees.repo.Line(ctx, commit.Parents[0], commit.Parents[1])
		if err != nil || len(merged) == 0 {
			return found, err
		}
		commit.Parents = nil // If the merge itself did it, that is the end.
		commits = append(append([]git.Commit{commits[blame.Commit-1]}, merged...), commit)
	}
}

func (b *Bisection) describe(commit git.Commit, blame experiment.Blame, c experiment.Condition) {
	runs := text.Count(b.Runs, "run") + " " + c.String()
	switch {
	case blame.Failures == 0:
		b.Confidence = 0
		b.Reason = fmt.Sprintf(`At the bad revision it passed all %s. "flakewarden diagnose" may make it fail.`, runs)
	case blame.Commit == 0:
		b.Confidence = 0
		b.Reason = fmt.Sprintf("It seems to fail at the good revision too (%s sure). Give an older one.",
			text.Percent(min(blame.Confidence, 0.99)))
	default:
		subject, _, _ := strings.Cut(commit.Message, "\n")
		b.Origin = evidence.Origin{
			Commit: commit.Hash, Confidence: b.Confidence * blame.Confidence,
			Author: intake.Detail(commit.Email), Subject: intake.Detail(subject), Time: commit.Time,
		}
		b.Reason = fmt.Sprintf("It failed %d of %s. From this commit on, about %s of such runs fail.",
			b.Failures, runs, text.Percent(blame.Rate))
	}
}

func (s bisector) runAt(ctx context.Context, commit git.Commit) (bool, error) {
	b := s.benches[commit.Hash]
	if b == nil {
		var err error
		if b, err = s.trees.bench(ctx, s.bench, commit.Hash); err != nil {
			return false, err
		}
		s.benches[commit.Hash] = b
	}
	failed, err := b.flakes(ctx, s.condition, s.way)
	said := map[bool]string{true: "failed", false: "passed"}[failed]
	if err != nil {
		said = err.Error()
	}
	b.sayf("at %s: %s", text.ShortCommit(commit.Hash), said)
	return failed, err
}
