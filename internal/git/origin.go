package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// How long origin may take to name a commit, and to send it.
const (
	askTimeout   = 5 * time.Second
	fetchTimeout = 20 * time.Second
)

// OriginTip asks origin for a branch's latest commit, and fetches that if the clone lacks it.
// It moves no ref and never prompts. Its errors leave out git's words, which may hold origin's password.
func (r *Repo) OriginTip(ctx context.Context, branch string) (string, error) {
	if err := checkRevisions(branch); err != nil {
		return "", err
	}
	ref := "refs/heads/" + branch
	out, err := r.remote(ctx, askTimeout, "ls-remote", "origin", ref)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(out) { // The name is taken as a pattern, which others can match.
		if tip, name, _ := strings.Cut(strings.TrimSpace(line), "\t"); name == ref {
			return tip, r.fetch(ctx, tip)
		}
	}
	return "", fmt.Errorf("origin has no branch %s", branch)
}

// fetch gives no depth, since that would cut the history that the job's later steps see.
func (r *Repo) fetch(ctx context.Context, commit string) error {
	if err := checkRevisions(commit); err != nil {
		return err
	}
	// Another process's fetch may have brought the commit, and not yet its files.
	if _, err := r.git(ctx, "rev-list", "--quiet", "--objects", commit, "--not", "--all", "--"); err == nil {
		return nil
	}
	_, err := r.remote(ctx, fetchTimeout, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-recurse-submodules",
		"--no-write-fetch-head", "--no-auto-gc", "origin", commit)
	return err
}

func (r *Repo) remote(ctx context.Context, limit time.Duration, args ...string) (string, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	out, err := runWith(limited, r.root, func(cmd *exec.Cmd) {
		cmd.Env = append(cmd.Env, "GCM_INTERACTIVE=never")
		detach(cmd)
	}, args...)
	switch {
	case err == nil, ctx.Err() != nil:
		return out, ctx.Err()
	case errors.Is(err, context.DeadlineExceeded):
		return "", fmt.Errorf("'git %s origin' took more than %s", args[0], limit)
	}
	return "", fmt.Errorf("'git %s origin' failed", args[0])
}

// LastFetch is what the clone's latest fetch brought.
type LastFetch struct {
	// Time is zero if nothing was ever fetched.
	Time time.Time
	list string
}

// LastFetch reads git's own record of it.
func (r *Repo) LastFetch() LastFetch {
	name := r.PrivateFile("FETCH_HEAD")
	info, err := os.Stat(name)
	if err != nil {
		return LastFetch{}
	}
	list, _ := os.ReadFile(name) // What cannot be read brought nothing.
	return LastFetch{info.ModTime(), string(list)}
}

// Brought reports whether the fetch found the branch at that commit.
func (f LastFetch) Brought(branch, commit string) bool {
	for line := range strings.Lines(f.list) {
		if strings.HasPrefix(line, commit+"\t") && strings.Contains(line, "\tbranch '"+branch+"' of ") {
			return true
		}
	}
	return false
}

// PrivateFile returns the path of a file in the checkout's git folder, which no commit can write.
func (r *Repo) PrivateFile(name string) string { return filepath.Join(r.gitDir, name) }
