package git

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/symptom"
)

// dirtyMark separates a commit's hash from the digest of what was not committed.
const dirtyMark = "+dirty."

// Status is the state of the work tree.
type Status struct {
	// Head is the hash of the commit that is checked out. It is empty before the first commit.
	Head string
	// Branch is empty when HEAD is detached.
	Branch string
	// Uncommitted lists the files that differ from Head.
	Uncommitted []string
	// Version names the code in the work tree: Head if nothing is uncommitted, and
	// otherwise Head, "+dirty." and a digest of the changes. A pass on the same
	// commit proves a flake, so an edit must not pass for the commit under it.
	Version string
}

// Committed returns the commit that a [Status.Version] rests on.
func Committed(version string) string {
	commit, _, _ := strings.Cut(version, "+") // The mark of a dirty tree, or of a trial merge.
	return commit
}

const unseenMark = "+unseen."

// Unseen names the code of a run that was started at a commit, and may have tested any other.
// It shares no pass with that commit, nor with a run that has another id.
func Unseen(commit, id string) string { return commit + unseenMark + id }

// IsUnseen reports whether [Unseen] made the name.
func IsUnseen(version string) bool { return strings.Contains(version, unseenMark) }

// IsDirty reports whether a [Status.Version] is of a tree with uncommitted changes.
func IsDirty(version string) bool { return strings.Contains(version, dirtyMark) }

// Status returns the state of the work tree. With newSource, source files that
// are neither tracked nor ignored count as uncommitted. Other untracked files
// never do, since test runs leave their reports and logs among them.
func (r *Repo) Status(ctx context.Context, newSource bool) (Status, error) {
	untracked := "--untracked-files=no"
	if newSource {
		untracked = "--untracked-files=all"
	}
	out, err := r.git(ctx, "status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames",
		"--ignore-submodules=untracked", untracked)
	if err != nil {
		return Status{}, err
	}
	s := parseStatus(out)
	s.Version = s.Head
	if s.Head == "" || len(s.Uncommitted) == 0 {
		return s, nil
	}
	digest := sha256.New()
	for _, file := range s.Uncommitted {
		fmt.Fprintf(digest, "%s\x00%s\x00", file, r.fingerprint(ctx, file))
	}
	s.Version += dirtyMark + hex.EncodeToString(digest.Sum(nil)[:6])
	return s, ctx.Err()
}

// ChangesSince returns the tracked files of the work tree that differ from a revision.
// Each maps to its path there, which a rename changes, or to "" if it was added since.
func (r *Repo) ChangesSince(ctx context.Context, revision string) (map[string]string, error) {
	if err := checkRevisions(revision); err != nil {
		return nil, err
	}
	out, err := r.git(ctx, "diff", "-z", "--name-status", "--find-renames", revision, "--")
	if err != nil {
		return nil, err
	}
	earlier := map[string]string{}
	for fields := splitNUL(out); len(fields) >= 2; {
		status, file := fields[0], fields[1]
		fields = fields[2:]
		switch {
		case status == "A":
			earlier[file] = ""
		case strings.HasPrefix(status, "R") && len(fields) > 0:
			earlier[fields[0]] = file
			fields = fields[1:]
		default:
			earlier[file] = file
		}
	}
	return earlier, nil
}

func parseStatus(out string) Status {
	var s Status
	for _, entry := range splitNUL(out) {
		kind, rest, _ := strings.Cut(entry, " ")
		switch kind {
		case "#":
			if head, ok := strings.CutPrefix(rest, "branch.oid "); ok && head != "(initial)" {
				s.Head = head
			} else if branch, ok := strings.CutPrefix(rest, "branch.head "); ok && branch != "(detached)" {
				s.Branch = branch
			}
		case "1": // changed
			s.Uncommitted = append(s.Uncommitted, lastField(rest, 8))
		case "u": // unmerged
			s.Uncommitted = append(s.Uncommitted, lastField(rest, 10))
		case "?":
			if symptom.IsSource(rest) {
				s.Uncommitted = append(s.Uncommitted, rest)
			}
		}
	}
	slices.Sort(s.Uncommitted)
	s.Uncommitted = slices.Compact(s.Uncommitted)
	return s
}

func lastField(entry string, n int) string {
	fields := strings.SplitN(entry, " ", n)
	return fields[len(fields)-1]
}

// fingerprint tells one state of an uncommitted file from another.
func (r *Repo) fingerprint(ctx context.Context, file string) string {
	name := filepath.Join(r.root, filepath.FromSlash(file))
	info, err := os.Lstat(name)
	switch {
	case err != nil || ctx.Err() != nil:
		return "deleted"
	case info.IsDir():
		if sub, err := Open(ctx, name); err == nil && sub.root != r.root {
			s, _ := sub.Status(ctx, false) // An unreadable submodule still differs from a clean one.
			return s.Version
		}
	case info.Mode().IsRegular():
		if f, err := os.Open(name); err == nil {
			defer f.Close()
			h := sha256.New()
			if _, err := io.Copy(h, f); err == nil {
				return fmt.Sprintf("%x %o", h.Sum(nil), info.Mode()&0o100)
			}
		}
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
}
