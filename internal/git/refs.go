package git

import (
	"context"
	"slices"
	"strings"
)

// Shallow reports whether the clone lacks the older commits.
func (r *Repo) Shallow() bool { return r.shallow }

// Branch returns the branch that is checked out, or "" if HEAD is detached.
func (r *Repo) Branch(ctx context.Context) string { return r.target(ctx, "HEAD", "refs/heads/") }

// Head returns the commit that is checked out, and its parents even where a shallow clone lacks them.
func (r *Repo) Head(ctx context.Context) (hash string, parents []string, err error) {
	if hash, err = r.Resolve(ctx, "HEAD"); err != nil {
		return "", nil, err
	}
	out, err := r.git(ctx, "cat-file", "commit", hash)
	header, _, _ := strings.Cut(out, "\n\n")
	for line := range strings.SplitSeq(header, "\n") {
		if parent, ok := strings.CutPrefix(line, "parent "); ok {
			parents = append(parents, parent)
		}
	}
	return hash, parents, err
}

// OriginHead returns the branch that origin had as its HEAD when it was cloned, or "" if that is unknown.
func (r *Repo) OriginHead(ctx context.Context) string {
	return r.target(ctx, "refs/remotes/origin/HEAD", "refs/remotes/origin/")
}

func (r *Repo) target(ctx context.Context, ref, prefix string) string {
	out, _ := r.git(ctx, "symbolic-ref", "--quiet", ref) // It is empty on an error.
	return strings.TrimPrefix(strings.TrimSpace(out), prefix)
}

// Branches returns the names of the clone's own branches and of origin's, sorted.
func (r *Repo) Branches(ctx context.Context) ([]string, error) {
	out, err := r.git(ctx, "for-each-ref", "--format=%(refname)", "refs/heads", "refs/remotes/origin")
	var names []string
	for _, ref := range strings.Fields(out) {
		name, own := strings.CutPrefix(ref, "refs/heads/")
		if !own {
			name = strings.TrimPrefix(ref, "refs/remotes/origin/")
		}
		if name != "HEAD" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// Edits returns the commits up to HEAD that changed a line of the file with the word in it, oldest first.
func (r *Repo) Edits(ctx context.Context, path, word string) ([]string, error) {
	out, err := r.git(ctx, "log", "--reverse", "--format=%H", "--no-show-signature", "--no-textconv", "--no-follow",
		"-G"+word, "HEAD", "--", path)
	return strings.Fields(out), err
}

// Lookup reports whether a commit has something at the path, and whether that is a symbolic link.
func (r *Repo) Lookup(ctx context.Context, revision, path string) (exists, link bool, err error) {
	if err := checkRevisions(revision); err != nil {
		return false, false, err
	}
	out, err := r.git(ctx, "ls-tree", "-z", revision, "--", path)
	return out != "", strings.HasPrefix(out, "120000 "), orUnknown(err, revision)
}

// MadeHere reports whether HEAD came from the commit by nothing but commits made in this checkout.
func (r *Repo) MadeHere(ctx context.Context, commit string) bool {
	// It is empty on an error.
	out, _ := r.git(ctx, "log", "--walk-reflogs", "--max-count=50", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	for line := range strings.Lines(out) {
		hash, how, _ := strings.Cut(line, " ")
		if hash == commit {
			return true
		} else if !strings.HasPrefix(how, "commit:") && !strings.HasPrefix(how, "commit (amend):") {
			break
		}
	}
	return false
}
