package route

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"
)

// Apply writes approved repairs and baselines to the work tree whose root is dir,
// and marks them applied. It follows no symbolic link, and never commits. Only a
// proposal's project and ID are taken from the caller: the change is the stored one.
//
// A proposal that is not approved, or whose file has changed, is refused, and the
// others go on. Apply returns those that it applied, and the refusals joined.
//
// One that is applied already is written again if the file is back as it was, as
// after a git reset. If the file still has the change, the refusal wraps [ErrState].
func (q *Queue) Apply(ctx context.Context, dir, by string, proposals ...Proposal) ([]Proposal, error) {
	by, err := personName(by)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, fmt.Errorf("open the work tree: %w", err)
	}
	defer root.Close()

	tree := workTree{root: root, original: map[string][]byte{}, done: map[string]bool{}}
	var applied []Proposal
	var refusals []error
	for _, p := range proposals {
		stored, err := q.edit(ctx, p, func(t *transaction, e *entry) error {
			if e.Change == nil {
				return fmt.Errorf("a %s changes no file", e.Kind)
			}
			why, err := t.mayApply(ctx, e, tree)
			if err != nil {
				return err
			}
			if err := tree.apply(e.Change); err != nil {
				return err
			}
			t.move(e, Applied, by, why)
			e.Expires = t.now.Add(patience)
			return nil
		})
		if err != nil {
			refusals = append(refusals, err)
			continue
		}
		applied = append(applied, stored)
	}
	return applied, errors.Join(refusals...)
}

// mayApply returns the reason for the audit trail, which a first application does not need.
func (t *transaction) mayApply(ctx context.Context, e *entry, tree workTree) (why string, err error) {
	if e.inForce() {
		return "", nil
	}
	approved := e.Proposal
	approved.State = Approved
	if e.State != Applied || !approved.inForce() {
		return "", fmt.Errorf("it is %s; only an approved change is applied", e.State)
	}
	if tree.had(e.Change) {
		return "", fmt.Errorf("%w: %s has this change already", ErrState, e.Change.Path)
	}
	trail, err := listEvents(ctx, t.records, e.Project, e.ID)
	trail = slices.DeleteFunc(trail, func(v Event) bool { return v.State != Applied || v.Revision != e.Revision })
	// The number keeps apart entries that are otherwise equal, which would share a key.
	return fmt.Sprintf("the work tree lacked it; this is application %d", len(trail)+1), err
}

// discarded reports whether a draft of the very change that p applied shows that it was
// thrown away. A run from before it was applied shows nothing. Nor does one of another
// branch than it was drafted on, before p.Expires: the change may be on its way there.
func (p Proposal) discarded(draft Proposal) bool {
	if p.State != Applied || p.Change == nil {
		return false
	}
	applied := p.Expires.Add(-patience)
	if p.Expires.IsZero() { // An older release stored it.
		applied = p.Decision.At
	}
	run := draft.LastSeen
	return run.Time.After(applied) && (run.Branch == p.LastSeen.Branch || run.Time.After(applied.Add(patience)))
}

// workTree remembers each file as it first found it, so that several repairs
// drafted for one file can be applied together.
type workTree struct {
	root     *os.Root
	original map[string][]byte
	done     map[string]bool
}

func (w workTree) apply(c *Change) error {
	if err := c.validate(); err != nil {
		return err
	}
	effect := Proposal{Change: c}.effect()
	if w.done[effect] {
		return nil // Tests that share a helper get the same repair.
	}
	current, mode, err := w.read(c.Path)
	if err != nil {
		return err
	}
	original, touched := w.original[c.Path]
	if !touched {
		original = current
	}
	if c.Diff == "" && bytes.Equal(current, c.Content) {
		return nil
	}
	if !c.fits(original) || touched && c.Diff == "" {
		return fmt.Errorf("%s: %w; run the tests again for a new draft", c.Path, ErrFileChanged)
	}
	edited, err := c.edit(current, c.converted(original))
	if err != nil {
		return err
	}
	if err := w.write(c.Path, edited, mode); err != nil {
		return err
	}
	w.original[c.Path], w.done[effect] = original, true
	return nil
}

// had reports whether the file, as it was first found, held the change. Other repairs may be in it too.
func (w workTree) had(c *Change) bool {
	content, touched := w.original[c.Path]
	if !touched {
		content, _, _ = w.read(c.Path) // What cannot be read is refused when it is applied.
	}
	if c.Diff == "" {
		return bytes.Equal(content, c.Content)
	}
	patch, err := c.patch()
	if err != nil || content == nil || c.fits(content) {
		return false
	}
	return !slices.ContainsFunc(patch.TextFragments, func(f *gitdiff.TextFragment) bool {
		var result strings.Builder
		for _, line := range f.Lines {
			if line.New() {
				result.WriteString(line.Line)
			}
		}
		return !bytes.Contains(toLF(content), toLF([]byte(result.String())))
	})
}

// read returns nil for a file that does not exist. os.Root stops a link that
// leaves the tree, but would follow one into .git, so every link is refused.
func (w workTree) read(name string) ([]byte, fs.FileMode, error) {
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := w.root.Lstat(dir); err == nil && !info.IsDir() {
			return nil, 0, fmt.Errorf("%s is a symbolic link or a file, not a folder", dir)
		}
	}
	info, err := w.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, 0o644, nil
	case err != nil:
		return nil, 0, err
	case !info.Mode().IsRegular():
		return nil, 0, fmt.Errorf("%s is a symbolic link or a folder, not a plain file", name)
	}
	content, err := w.root.ReadFile(name)
	return content, info.Mode().Perm(), err
}

// write replaces the file in one step, so that a full disk cannot leave half of it.
func (w workTree) write(name string, content []byte, mode fs.FileMode) error {
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	temp := path.Join(path.Dir(name), ".flakewarden-"+rand.Text())
	err := w.root.WriteFile(temp, content, mode)
	if err == nil {
		err = w.root.Chmod(temp, mode)
	}
	if err == nil {
		err = w.root.Rename(temp, name)
	}
	if err != nil {
		_ = w.root.Remove(temp) // The first error is the one to report.
	}
	return err
}
