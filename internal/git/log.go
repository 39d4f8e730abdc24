package git

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Commit is one commit. Its text is untrusted.
type Commit struct {
	Hash string
	// Parents is empty for the first commit, and for the oldest of a shallow clone.
	Parents []string
	// Name and Email are the author's, as .mailmap has them.
	Name, Email string
	Time        time.Time
	Message     string
}

// maxLog bounds the commits that are read of a range.
const maxLog = 200

// Commit returns the commit that a revision names.
func (r *Repo) Commit(ctx context.Context, revision string) (Commit, error) {
	if err := checkRevisions(revision); err != nil {
		return Commit{}, err
	}
	commits, err := r.log(ctx, "--max-count=1", revision, "--")
	if err != nil {
		return Commit{}, orUnknown(err, revision)
	} else if len(commits) == 0 {
		return Commit{}, fmt.Errorf("%s: %w", revision, ErrUnknownRevision)
	}
	return commits[0], nil
}

// Log returns the latest 200 commits that to has and from lacks, newest first
// and without merges. Given files or folders, it keeps those that changed one.
func (r *Repo) Log(ctx context.Context, from, to string, paths ...string) ([]Commit, error) {
	if err := checkRevisions(from, to); err != nil {
		return nil, err
	}
	args := []string{"--no-merges", "--max-count=" + strconv.Itoa(maxLog), from + ".." + to, "--"}
	commits, err := r.log(ctx, append(args, paths...)...)
	return commits, orUnknown(err, from, to)
}

// Line returns the commits that to has and from lacks, along the first parents, oldest first.
func (r *Repo) Line(ctx context.Context, from, to string) ([]Commit, error) {
	if err := checkRevisions(from, to); err != nil {
		return nil, err
	}
	commits, err := r.log(ctx, "--first-parent", "--reverse", from+".."+to, "--")
	return commits, orUnknown(err, from, to)
}

func (r *Repo) log(ctx context.Context, args ...string) ([]Commit, error) {
	const format, fields = "--format=%H%x00%P%x00%aN%x00%aE%x00%at%x00%B", 6
	out, err := r.git(ctx, append([]string{"log", "-z", "--no-show-signature", "--encoding=UTF-8", format}, args...)...)
	if err != nil {
		return nil, err
	}
	var commits []Commit
	for f := range slices.Chunk(splitNUL(out), fields) {
		if len(f) == fields {
			commits = append(commits, Commit{
				Hash: f[0], Parents: strings.Fields(f[1]), Name: f[2], Email: f[3],
				Time: unixTime(f[4]), Message: strings.TrimSpace(f[5]),
			})
		}
	}
	return commits, nil
}

func unixTime(seconds string) time.Time {
	n, _ := strconv.ParseInt(seconds, 10, 64) // A damaged date is as good as an old one.
	return time.Unix(n, 0).UTC()
}

// MergeBase returns the latest commit that both revisions have.
func (r *Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	if err := checkRevisions(a, b); err != nil {
		return "", err
	}
	out, err := r.git(ctx, "merge-base", a, b)
	return strings.TrimSpace(out), orUnknown(err, "the merge base of "+a+" and "+b)
}

// BranchTip returns the latest commit of the first of the branches that the
// clone has. It prefers origin's copy, which a local commit cannot change.
func (r *Repo) BranchTip(ctx context.Context, branches ...string) (string, error) {
	var refs []string
	for _, branch := range branches {
		if checkRevisions(branch) == nil {
			refs = append(refs, "refs/remotes/origin/"+branch, "refs/heads/"+branch)
		}
	}
	out, err := r.git(ctx, append([]string{"for-each-ref", "--format=%(refname) %(objectname)"}, refs...)...)
	if err != nil {
		return "", err
	}
	tips := map[string]string{}
	for line := range strings.Lines(out) {
		ref, tip, _ := strings.Cut(strings.TrimSpace(line), " ")
		tips[ref] = tip
	}
	for _, ref := range refs {
		if tip, ok := tips[ref]; ok {
			return tip, nil
		}
	}
	return "", fmt.Errorf("branch %s: %w", strings.Join(branches, " or "), ErrUnknownRevision)
}

// ChangedFiles returns the files that differ between two commits. A renamed file
// is there under both names. An empty from stands for the first parent of to.
func (r *Repo) ChangedFiles(ctx context.Context, from, to string) ([]string, error) {
	revisions := []string{from, to}
	if from == "" {
		commit, err := r.Commit(ctx, to)
		switch {
		case err != nil:
			return nil, err
		case len(commit.Parents) > 0:
			revisions[0] = commit.Parents[0]
		case r.shallow:
			return nil, fmt.Errorf("the parent of %s: %w", to, ErrUnknownRevision)
		default:
			revisions = revisions[1:]
		}
	}
	if err := checkRevisions(revisions...); err != nil {
		return nil, err
	}
	args := []string{"diff-tree", "-r", "-z", "--root", "--name-only", "--no-renames", "--no-commit-id"}
	out, err := r.git(ctx, slices.Concat(args, revisions, []string{"--"})...)
	if err != nil {
		return nil, orUnknown(err, revisions...)
	}
	return splitNUL(out), nil
}

// Blame returns, for each line from first to last of a file in the work tree, the
// commit that last changed it by more than white space. A last of 0 is the file's end.
// Its Message is only the subject, and it has no Parents. Lines that are not committed
// have nil, as do those older than a shallow clone, whose author git would get wrong.
func (r *Repo) Blame(ctx context.Context, path string, first, last int) ([]*Commit, error) {
	lineRange := fmt.Sprintf("-L%d,", first)
	if last > 0 {
		lineRange += fmt.Sprint(last)
	}
	out, err := r.git(ctx, "blame", "--porcelain", "--no-textconv", "-w", lineRange, "--", path)
	if err != nil {
		return nil, err
	}
	var lines []*Commit
	var c *Commit
	commits, unknown := map[string]*Commit{}, map[*Commit]bool{}
	for line := range strings.Lines(out) {
		key, value, _ := strings.Cut(strings.TrimSuffix(strings.Clone(line), "\n"), " ")
		switch {
		case strings.HasPrefix(line, "\t"): // The line itself ends its entry.
			if unknown[c] {
				c = nil
			}
			lines, c = append(lines, c), nil
		case c == nil && commits[key] != nil: // Only a commit's first entry describes it.
			c = commits[key]
		case c == nil:
			c = &Commit{Hash: key}
			commits[key], unknown[c] = c, strings.Trim(key, "0") == ""
		case key == "author":
			c.Name = value
		case key == "author-mail":
			c.Email = strings.Trim(value, "<>")
		case key == "author-time":
			c.Time = unixTime(value)
		case key == "summary":
			c.Message = value
		case key == "boundary":
			unknown[c] = r.shallow
		}
	}
	return lines, nil
}

// Replacement is a commit that changed or deleted a file, which its Parent still has.
type Replacement struct {
	Parent string
	Time   time.Time
}

// Replacements returns the latest 50 since the given time, newest first, on the line of first parents from revision.
func (r *Repo) Replacements(ctx context.Context, revision, path string, since time.Time) ([]Replacement, error) {
	if err := checkRevisions(revision); err != nil {
		return nil, err
	}
	out, err := r.git(ctx, "log", "--first-parent", "--diff-filter=MD", "--no-patch", "--no-show-signature",
		"--no-follow", "--max-count=50", "--since="+since.UTC().Format(time.RFC3339), "--format=%ct %P", revision, "--", path)
	var found []Replacement
	for line := range strings.Lines(out) {
		if fields := strings.Fields(line); len(fields) > 1 {
			found = append(found, Replacement{Parent: fields[1], Time: unixTime(fields[0])})
		}
	}
	return found, orUnknown(err, revision)
}
