package repair

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/snapshot/dom"
)

// Page is the HTML of a page at one moment.
type Page struct{ page *dom.Page }

// ReadPage parses a page.
func ReadPage(r io.Reader) (Page, error) {
	page, err := dom.Parse(r)
	return Page{page}, err
}

// The fates that only [FollowSelector] gives.
const (
	// Unchanged means that the selector still finds its element.
	Unchanged evidence.Fate = "unchanged"
	// Undecided means that the pages do not show what became of the element.
	Undecided evidence.Fate = "undecided"
)

// Selection is what became of a selector's element. Its text is untrusted.
type Selection struct {
	// Selector is what to use on the later page, or nil if nothing is offered.
	Selector *string `json:"selector"`
	// Fate is "renamed", "moved", "removed", "unchanged" or "undecided".
	Fate   evidence.Fate `json:"fate"`
	Reason string        `json:"reason"`

	element evidence.Element
}

// FollowSelector follows the element that a selector found on one page to a later page, and
// offers a selector that finds it alone there. If the element is gone, it says so rather than guess.
// The selector is CSS, XPath, text=... or getBy calls.
func FollowSelector(selector string, before, after Page) (Selection, error) {
	if before.page == nil || after.page == nil {
		return Selection{}, errors.New("a page is missing: get both from ReadPage")
	}
	element, err := dom.Trace(selector, before.page, after.page)
	s := Selection{Fate: element.Fate, element: element}
	switch {
	case errors.Is(err, dom.ErrUndecided):
		s.Fate, s.Reason = Undecided, err.Error()
	case err != nil:
		return Selection{}, err
	case element.Fate == evidence.Late:
		s.Selector, s.Fate, s.Reason = &selector, Unchanged, "the selector still finds its element, and needs no repair"
	case element.Fate == evidence.Removed:
		s.Reason = "the element is gone, so there is no repair"
	case element.Replacement == "":
		s.Reason = "the element is still there, but no selector singles it out; give it a test id"
	default:
		s.Selector, s.Reason = &element.Replacement, "the new selector finds the element and nothing else"
	}
	return s, nil
}

// Diff returns the repair as a unified diff of the test's source at path, or "" if there is no repair.
func (s Selection) Diff(path string, source io.Reader) (string, error) {
	const maxSource = 1 << 20
	content, err := io.ReadAll(io.LimitReader(source, maxSource+1))
	switch {
	case err != nil:
		return "", err
	case len(content) > maxSource:
		return "", fmt.Errorf("%s is larger than 1 MiB, which is too large for a test's source", path)
	case s.element.Replacement == "":
		return "", nil
	}
	change := ReplaceSelector(strings.TrimPrefix(filepath.ToSlash(filepath.Clean(path)), "/"), content, s.element)
	if change == nil {
		return "", fmt.Errorf("%s: found no use of %s to replace with %s; "+
			"the file has to be UTF-8 source that spells it out, outside assertions about text and lines with a secret",
			path, s.element.Selector, s.element.Replacement)
	}
	return change.Diff, nil
}
