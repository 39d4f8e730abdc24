package route

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"github.com/flakewarden/flakewarden/internal/text"
)

// maxChange bounds a diff or a new file. It is far above a full-page screenshot.
const maxChange = 16 << 20

// ErrFileChanged means that a file is no longer the one that a change was drafted for.
var ErrFileChanged = errors.New("the file has changed since the proposal was drafted")

// Change is an exact edit of one file. It has a Diff or a Content, not both.
type Change struct {
	// Path is relative to the repository's root, with forward slashes.
	Path string `json:"path"`
	// Before is the [FileDigest] of the file as it was, or empty if there was none.
	Before string `json:"before,omitempty"`
	// Diff is a unified diff of that one file, in UTF-8.
	Diff string `json:"diff,omitempty"`
	// Content is the whole new file.
	Content []byte `json:"content,omitempty"`
}

// FileDigest returns the digest by which a change knows a file: "sha256:" and its hexadecimal sum.
func FileDigest(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// Apply returns what the change makes of a file's content, and writes nothing.
// The error wraps [ErrFileChanged] unless old is what the change was drafted for.
// A diff drafted for plain newlines also fits a checkout of that file with CRLF.
func (c *Change) Apply(old []byte) ([]byte, error) {
	if !c.fits(old) {
		return nil, fmt.Errorf("%s: %w", c.Path, ErrFileChanged)
	}
	return c.edit(old, c.converted(old))
}

func (c *Change) fits(old []byte) bool {
	if c.Before == "" {
		return old == nil
	}
	return old != nil && FileDigest(old) == c.Before || c.converted(old)
}

// converted reports whether old is the drafted file with every newline made CRLF.
func (c *Change) converted(old []byte) bool {
	plain := toLF(old)
	return c.Diff != "" && len(plain) != len(old) && FileDigest(plain) == c.Before && bytes.Equal(toCRLF(plain), old)
}

func toLF(b []byte) []byte   { return bytes.ReplaceAll(b, []byte("\r\n"), []byte("\n")) }
func toCRLF(b []byte) []byte { return bytes.ReplaceAll(b, []byte("\n"), []byte("\r\n")) }

func (c *Change) edit(old []byte, converted bool) ([]byte, error) {
	if c.Diff == "" {
		return c.Content, nil
	}
	if converted {
		edited, err := c.edit(toLF(old), false)
		return toCRLF(edited), err
	}
	patch, err := c.patch()
	if err != nil {
		return nil, err
	}
	var edited bytes.Buffer
	if err := gitdiff.Apply(&edited, bytes.NewReader(old), patch); err != nil {
		return nil, fmt.Errorf("the diff does not apply to %s: %w", c.Path, err)
	}
	return edited.Bytes(), nil
}

func (c *Change) patch() (*gitdiff.File, error) {
	files, _, err := gitdiff.Parse(strings.NewReader(c.Diff))
	if err != nil {
		return nil, fmt.Errorf("the diff of %s is malformed: %w", c.Path, err)
	}
	if len(files) != 1 || len(files[0].TextFragments) == 0 || files[0].IsDelete {
		return nil, fmt.Errorf("the diff of %s must edit the text of exactly one file", c.Path)
	}
	// A reviewer reads the name in the diff, so it has to be the file that is written.
	if name := files[0].NewName; name != c.Path && name != "b/"+c.Path {
		return nil, fmt.Errorf("the diff names %s, but the change is to %s", name, c.Path)
	}
	return files[0], nil
}

func (c *Change) validate() error {
	if err := checkPath(c.Path); err != nil {
		return err
	}
	switch {
	case (c.Diff == "") == (len(c.Content) == 0):
		return fmt.Errorf("the change to %s needs either a diff or new content", c.Path)
	case len(c.Diff)+len(c.Content) > maxChange:
		return fmt.Errorf("the change to %s is over %d MiB", c.Path, maxChange>>20)
	case !utf8.ValidString(c.Diff):
		return fmt.Errorf("the diff of %s is not UTF-8", c.Path)
	case c.Diff == "":
		return nil
	}
	_, err := c.patch()
	return err
}

func checkPath(path string) error {
	if !fs.ValidPath(path) || path == "." || strings.ContainsAny(path, "\\:\n\t") || text.Clean(path) != path {
		return fmt.Errorf("%q is not a path inside the repository, relative to its root and with forward slashes", path)
	}
	for part := range strings.SplitSeq(path, "/") {
		// Windows ignores trailing dots and spaces and has short names; macOS ignores joiners.
		name := strings.TrimRight(strings.Map(asciiOnly, strings.ToLower(part)), ". ")
		if name == ".git" || name == "git~1" {
			return fmt.Errorf("%q is in git's own folder, which no proposal may change", path)
		}
	}
	return nil
}

func asciiOnly(r rune) rune {
	if r >= utf8.RuneSelf {
		return -1
	}
	return r
}
