package scan

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/git"
)

// version is a file as a commit had it.
type version struct {
	repo         *git.Repo
	commit, path string
}

// changedSince keeps the sources under dir that differ from where HEAD branched
// from ref, with their versions there. It follows renames.
func changedSince(ctx context.Context, dir, ref string, sources []source) ([]source, error) {
	repo, err := git.Open(ctx, dir)
	if err != nil {
		return nil, fmt.Errorf("cannot find where HEAD branched from %q in %s: %w", ref, dir, err)
	}
	base, err := repo.MergeBase(ctx, ref, "HEAD")
	if err != nil {
		const remedy = "a shallow clone needs more history"
		return nil, fmt.Errorf("cannot find where HEAD branched from %q in %s (%s): %w", ref, dir, remedy, err)
	}
	earlierPaths, changesErr := repo.ChangesSince(ctx, base)
	tracked, trackedErr := repo.Files(ctx)
	prefix, prefixErr := git.Prefix(ctx, dir)
	if err := errors.Join(changesErr, trackedErr, prefixErr); err != nil {
		return nil, fmt.Errorf("cannot list the changes since %q: %w", ref, err)
	}
	slices.Sort(tracked)

	var changed []source
	for _, src := range sources {
		name, err := filepath.Rel(dir, src.path)
		if err != nil {
			return nil, err
		}
		name = prefix + filepath.ToSlash(name)
		earlier, differs := earlierPaths[name]
		_, isTracked := slices.BinarySearch(tracked, name)
		if earlier != "" {
			src.before = &version{repo: repo, commit: base, path: earlier}
		}
		if differs || !isTracked {
			changed = append(changed, src)
		}
	}
	return changed, nil
}

// keepNew drops the findings and tests that a file's earlier version already had.
// They are matched by their text, since lines move.
func (s *Scanner) keepNew(ctx context.Context, r *report, src source) error {
	content, err := src.before.repo.ReadFile(ctx, src.before.commit, src.before.path)
	if err != nil {
		return fmt.Errorf("cannot read its earlier version: %w", err)
	}
	old, err := s.analyse(ctx, src, bytes.NewReader(content), nil)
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
		inTest := func(f Finding) bool { return slices.Contains(f.Tests, t.Line) }
		return unchanged[r.testKey(t)] && !slices.ContainsFunc(r.findings, inTest)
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
