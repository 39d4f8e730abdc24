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
)

// Apply writes approved repairs and baselines to the work tree whose root is dir,
// and marks them applied. It follows no symbolic link, and never commits. Only a
// proposal's project and ID are taken from the caller: the change is the stored one.
//
// A proposal that is not approved, or whose file has changed, is refused, and the
// others go on. Apply returns those that it applied, and the refusals joined.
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
			if !e.inForce() {
				return fmt.Errorf("it is %s; only an approved change is applied", e.State)
			}
			if err := tree.apply(e.Change); err != nil {
				return err
			}
			t.move(e, Applied, by, "")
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
