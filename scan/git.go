package scan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/text"
)

// git runs git in dir and returns its output.
func git(ctx context.Context, dir string, args ...string) ([]byte, error) {
	// A file system monitor is a program that the scanned repository's settings could name.
	out, err := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "core.fsmonitor=false"}, args...)...).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
		return nil, errors.New(text.Line(string(exit.Stderr), 300))
	}
	return out, err
}

// gitList returns the fields that a git command with -z writes.
func gitList(ctx context.Context, dir string, args ...string) ([]string, error) {
	out, err := git(ctx, dir, args...)
	return strings.FieldsFunc(string(out), func(r rune) bool { return r == 0 }), err
}

// ignored returns what git ignores under dir, relative to it; folders end in a slash.
// Outside a repository, or without git, nothing is ignored.
func ignored(ctx context.Context, dir string) map[string]bool {
	names, _ := gitList(ctx, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	set := map[string]bool{}
	for _, name := range names {
		set[name] = true
	}
	return set
}

// version is a file as a commit had it.
type version struct{ dir, object string }

// changedSince keeps the sources under dir that differ from where HEAD branched
// from ref, with their versions there. It follows renames.
func changedSince(ctx context.Context, dir, ref string, sources []source) ([]source, error) {
	out, err := git(ctx, dir, "merge-base", "--end-of-options", ref, "HEAD")
	if err != nil {
		return nil, fmt.Errorf("cannot find where HEAD branched from %q in %s (a shallow clone needs more history): %w", ref, dir, err)
	}
	base := string(bytes.TrimSpace(out))
	changes, err := gitList(ctx, dir, "diff", "-z", "--name-status", "--find-renames", "--no-relative", base, "--")
	tracked, err2 := gitList(ctx, dir, "ls-files", "-z")
	prefix, err3 := git(ctx, dir, "rev-parse", "--show-prefix")
	if err := errors.Join(err, err2, err3); err != nil {
		return nil, fmt.Errorf("cannot list the changes since %q: %w", ref, err)
	}
	slices.Sort(tracked)
	before := map[string]*version{} // by path from the top; nil for an added file
	for i := 0; i+1 < len(changes); i += 2 {
		status, old := changes[i][0], changes[i+1]
		if status == 'R' && i+2 < len(changes) {
			i++
		}
		if before[changes[i+1]] = nil; status != 'A' {
			before[changes[i+1]] = &version{dir, base + ":" + old}
		}
	}
	var changed []source
	for _, src := range sources {
		name, err := filepath.Rel(dir, src.path)
		if err != nil {
			return nil, err
		}
		name = filepath.ToSlash(name)
		old, differs := before[strings.TrimSuffix(string(prefix), "\n")+name]
		if _, known := slices.BinarySearch(tracked, name); differs || !known {
			changed = append(changed, source{src.path, old})
		}
	}
	return changed, nil
}

// keepNew drops the findings and tests that a file's earlier version already had.
// They are matched by their text, since lines move.
func (s *Scanner) keepNew(ctx context.Context, r *report, src source) error {
	content, err := git(ctx, src.before.dir, "cat-file", "blob", src.before.object)
	if err != nil {
		return fmt.Errorf("cannot read its earlier version: %w", err)
	}
	old, err := s.analyse(ctx, src.path, bytes.NewReader(content), nil)
	if err != nil {
		return fmt.Errorf("its earlier version: %w", err)
	}
	// A finding in a test of the same name is the same one. Failing that, its test may have been renamed.
	for _, named := range []bool{true, false} {
		gone := map[string]int{}
		for _, f := range old.findings {
			gone[old.findingKey(f, named)]++
		}
		matched := map[string]int{}
		r.findings = slices.DeleteFunc(r.findings, func(f Finding) bool {
			key := r.findingKey(f, named)
			matched[key]++
			return matched[key] <= gone[key]
		})
		old.findings = slices.DeleteFunc(old.findings, func(f Finding) bool {
			key := old.findingKey(f, named)
			matched[key]--
			return matched[key] >= 0
		})
	}
	unchanged := map[string]bool{}
	for _, t := range old.tests {
		unchanged[old.testKey(t)] = true
	}
	r.tests = slices.DeleteFunc(r.tests, func(t Test) bool {
		return unchanged[r.testKey(t)] && !slices.ContainsFunc(r.findings, func(f Finding) bool { return slices.Contains(f.Tests, t.Line) })
	})
	return nil
}

func (r *report) findingKey(f Finding, named bool) string {
	key := f.Rule + "\n" + string(f.Severity) + "\n" + f.Code
	if named {
		for _, t := range r.tests {
			if t.Line <= f.Line && f.Line <= t.EndLine {
				key += "\n" + t.Suite + "\n" + t.Name
			}
		}
	}
	return key
}

func (r *report) testKey(t Test) string {
	var words []string
	for line := t.Line; line <= t.EndLine; line++ {
		words = append(words, strings.Fields(r.line(line))...)
	}
	return strings.Join(words, " ")
}
