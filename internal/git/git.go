// Package git reads a checkout by driving the git program: its commits, its
// changes, and who wrote which line.
//
// Revisions and paths may come from untrusted text. They are never taken for
// options or patterns. Paths are relative to the root, with forward slashes.
package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/flakewarden/flakewarden/internal/text"
)

var (
	// ErrNoCheckout means that a folder is not in a checkout that git will read, or that git is not installed.
	ErrNoCheckout = errors.New("not in a git checkout")
	// ErrUnknownRevision means that the checkout lacks a commit, as a shallow clone lacks most.
	ErrUnknownRevision = errors.New("not in this clone's history")
)

// Repo is a checkout. It is safe for concurrent use.
type Repo struct {
	root    string
	gitDir  string
	shallow bool
}

// Open returns the checkout that dir is in. An empty dir is the working directory.
func Open(ctx context.Context, dir string) (*Repo, error) {
	out, err := run(ctx, dir, "rev-parse", "--is-shallow-repository", "--absolute-git-dir", "--show-toplevel")
	if ctx.Err() != nil {
		return nil, ctx.Err()
	} else if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrNoCheckout, err)
	}
	shallow, folders, _ := strings.Cut(strings.TrimSuffix(out, "\n"), "\n")
	gitDir, root, _ := strings.Cut(folders, "\n")
	return &Repo{root: filepath.FromSlash(root), gitDir: filepath.FromSlash(gitDir), shallow: shallow == "true"}, nil
}

// Root returns the absolute path of the checkout's top folder.
func (r *Repo) Root() string { return r.root }

// Files returns the tracked files.
func (r *Repo) Files(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "ls-files", "-z")
	return splitNUL(out), err
}

// Untracked returns the files that are neither tracked nor ignored.
func (r *Repo) Untracked(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "ls-files", "-z", "--others", "--exclude-standard")
	return splitNUL(out), err
}

// Origin returns the URL of the remote named origin, which may hold a password, or "" if there is none.
func (r *Repo) Origin(ctx context.Context) (string, error) {
	out, err := r.git(ctx, "config", "--default=", "--get", "remote.origin.url")
	return strings.TrimSpace(out), err
}

// ReadFile returns a file as it is at a revision. If that commit has no such
// file, the error wraps [fs.ErrNotExist].
func (r *Repo) ReadFile(ctx context.Context, revision, path string) ([]byte, error) {
	commit, err := r.Resolve(ctx, revision)
	if err != nil {
		return nil, err
	}
	out, err := r.git(ctx, "ls-tree", "-z", commit, "--", path)
	if err != nil {
		return nil, err
	}
	entry := strings.Fields(out) // mode, type, object, path
	if len(entry) < 4 || entry[1] != "blob" || strings.HasSuffix(path, "/") {
		return nil, fmt.Errorf("%s at %s: %w", path, text.ShortCommit(commit), fs.ErrNotExist)
	}
	out, err = r.git(ctx, "cat-file", "blob", entry[2])
	return []byte(out), err
}

// WorkTree checks a revision out in a new temporary folder, without running
// hooks. The caller must call remove, which works even after ctx has ended.
func (r *Repo) WorkTree(ctx context.Context, revision string) (dir string, remove func() error, err error) {
	commit, err := r.Resolve(ctx, revision)
	if err != nil {
		return "", nil, err
	}
	scratch, err := os.MkdirTemp("", "flakewarden-tree-")
	if err != nil {
		return "", nil, err
	}
	tree := filepath.Join(scratch, filepath.Base(r.root)) // Some builds depend on their folder's name.
	remove = func() error {
		_, err := r.git(context.WithoutCancel(ctx), "worktree", "remove", "--force", "--force", tree)
		return errors.Join(err, os.RemoveAll(scratch))
	}
	if _, err := r.git(ctx, "worktree", "add", "--quiet", "--detach", tree, commit); err != nil {
		_ = remove() // There may be nothing to remove.
		return "", nil, err
	}
	return tree, remove, nil
}

// Resolve returns the hash of the commit that a revision names.
func (r *Repo) Resolve(ctx context.Context, revision string) (string, error) {
	if err := checkRevisions(revision); err != nil {
		return "", err
	}
	out, err := r.git(ctx, "rev-parse", "--quiet", "--verify", revision+"^{commit}")
	return strings.TrimSpace(out), orUnknown(err, revision)
}

// checkRevisions refuses what git would take for an option, a range or a search.
func checkRevisions(revisions ...string) error {
	for _, rev := range revisions {
		if rev == "" || rev[0] == '-' || rev[0] == '^' || strings.Contains(rev, "..") || strings.Contains(rev, ":") ||
			strings.ContainsFunc(rev, unicode.IsControl) {
			return fmt.Errorf("revision %q: %w", rev, ErrUnknownRevision)
		}
	}
	return nil
}

// orUnknown reads git's refusal of a command that was given only revisions.
func orUnknown(err error, revisions ...string) error {
	if _, refused := errors.AsType[*exec.ExitError](err); refused {
		return fmt.Errorf("%s: %w", strings.Join(revisions, " or "), ErrUnknownRevision)
	}
	return err
}
