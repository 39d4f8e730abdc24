package dom

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/snapshot/locator"
	"github.com/flakewarden/flakewarden/internal/snapshot/set"
	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
	"github.com/flakewarden/flakewarden/internal/text"
)

// ErrUndecided means that the pages do not show what became of an element.
var ErrUndecided = errors.New("cannot tell what became of the element")

// maxSelected bounds how many elements of a list are followed.
const maxSelected = 30

// Trace tells what became of the element that the selector found on the page before.
//
// If it was renamed or moved, the Replacement selects it alone on the page after,
// in the selector's own syntax and by the most stable attributes that it has. If
// the selector still finds it, the fate is [evidence.Late], which is what a test
// that failed to find it has met. An element that is like several, or like none,
// is never guessed at.
//
// The error wraps [ErrUndecided] unless the selector itself is at fault.
func Trace(selector string, before, after *Page) (evidence.Element, error) {
	return TraceWith(&similarity.Shipped, selector, before, after)
}

// TraceWith is [Trace] with another matcher, such as one that was fitted without the site at hand.
func TraceWith(m *similarity.Matcher, selector string, before, after *Page) (evidence.Element, error) {
	l, err := locator.Parse(selector)
	if err != nil {
		return evidence.Element{}, err
	}
	t, err := trace(m, l, before, after)
	t.Selector = selector
	return t.Element, err
}

// traced is a fate, with the first of the selected elements on either page.
type traced struct {
	evidence.Element
	was, now *element
}

func undecided(format string, args ...any) (traced, error) {
	return traced{}, fmt.Errorf("%w: %s", ErrUndecided, fmt.Sprintf(format, args...))
}

func trace(m *similarity.Matcher, l locator.Locator, before, after *Page) (traced, error) {
	olds, err := before.find(l.Steps)
	switch {
	case err != nil:
		return traced{}, err
	case len(olds) == 0:
		return undecided("the selector finds nothing on the page before")
	case len(olds) > maxSelected:
		return undecided("the selector finds %d elements on the page before", len(olds))
	}
	found, err := after.find(l.Steps)
	if err != nil {
		return traced{}, err
	}
	c := comparison{m, newSurvey(before), newSurvey(after)}
	wanted, ambiguous := c.counterparts(olds, found)
	t := traced{Element: evidence.Element{Selector: l.String(), Fate: evidence.Removed}, was: olds[0]}
	switch {
	case ambiguous:
		return undecided("nothing on the page after is clearly the best match")
	case len(wanted) == 0:
		return t, nil
	case len(wanted) < len(olds):
		return undecided("the selector found %d, and only some remain", len(olds))
	}
	if t.now = wanted[0]; slices.Equal(found, wanted) {
		t.Fate = evidence.Late
		return t, nil
	}
	if len(found) == 0 && readsText(l) && showsOtherNumbers(t.was, t.now) {
		return undecided("it shows another number, which may be the very fault")
	}
	t.Fate = evidence.Renamed
	if t.was.isUnchanged(t.now) && t.was.xpath(-1) != t.now.xpath(-1) {
		t.Fate = evidence.Moved
	}
	if replacement, ok := c.replacement(l, t.was, wanted); ok {
		t.Replacement = replacement.String()
	}
	return t, nil
}

// counterparts returns what remains of the old elements, given those that their selector finds now.
func (c comparison) counterparts(olds, found []*element) (remaining []*element, ambiguous bool) {
	for i, old := range olds {
		now, unclear := c.counterpart(old)
		if now == nil && len(found) == len(olds) && c.isUpdated(old, found[i]) {
			now, unclear = found[i], false
		}
		if ambiguous = ambiguous || unclear; now != nil && (old.hidden || !now.hidden || slices.Contains(found, now)) {
			remaining = append(remaining, now)
		}
	}
	slices.SortFunc(remaining, inDocumentOrder)
	return slices.Compact(remaining), ambiguous
}

// isUpdated reports whether an element that the selector still finds is the old
// one with new content, and not a neighbour that slid into its place.
func (c comparison) isUpdated(was, is *element) bool {
	old, now := c.before.traits[was.index], c.after.traits[is.index]
	return old.Data == now.Data && slices.Equal(old.marks, now.marks) && len(old.lookalikes()) == 0 &&
		c.rivalClaim(old, now) < c.score(old, now)
}

// isUnchanged reports whether now has the element's tag, attributes and text, wherever it stands.
func (e *element) isUnchanged(now *element) bool {
	return e.describe() == now.describe() && e.caption() == now.caption()
}

func showsOtherNumbers(was, now *element) bool {
	numbers := number.FindAllString(was.caption(), -1)
	return len(numbers) > 0 && !slices.Equal(numbers, number.FindAllString(now.caption(), -1))
}

func readsText(l locator.Locator) bool { return slices.ContainsFunc(l.Steps, locator.Step.ReadsText) }

var (
	// notThere matches messages about an element that could not be found or seen, as against one with the wrong value.
	notThere = regexp.MustCompile(`(?i)not found|never (?:found|did)|no ?such ?element|` +
		`unable to (?:locate|find)|wasn't found|no (?:element|node) found|` +
		`still not|waiting for (?:selector|visibility|presence|element)|` +
		`time(?:d )?out.*exceeded|timeout ?error|wait timed out|to_?be_?visible`)
	wrongValue = regexp.MustCompile(`(?i)unexpected value "(?:[^h]|h[^i])|intercepts pointer events|` +
		`element is not enabled|to_?(?:have_?screenshot|match_?snapshot)`)
	assertion = regexp.MustCompile(`\bexpect\(|Locator expected`)
	// quotedSource matches the lines of source that a report shows, whose words are about other steps.
	quotedSource = regexp.MustCompile(`(?m)^[> ]*\d+ \|.*$`)
)

// Examine compares the page of a failure with the likeliest of the pages that the
// test saw when it passed. It returns their [Diff] and, if the failure's message
// names a selector and the pages show it, what became of its element.
//
// A failure that is about an element's value has no element: nothing is late, and
// new text under an assertion is a finding of the test, and no renaming.
func Examine(message string, passed []*Page, failed *Page) (diff string, element *evidence.Element) {
	message = quotedSource.ReplaceAllString(text.Clean(message), "")
	l, named := locator.FromMessage(message)
	outline := failed.outline()
	lines := set.New(strings.Split(outline, "\n"))
	var before *Page
	best, beforeOutline := -1.0, ""
	for _, page := range passed {
		own := page.outline()
		fit := lines.Dice(set.New(strings.Split(own, "\n")))
		if found, _ := page.find(l.Steps); named && len(found) > 0 {
			fit++
		}
		if fit >= best {
			before, beforeOutline, best = page, own, fit
		}
	}
	if before == nil {
		return "", nil
	}
	if named {
		if t, err := trace(&similarity.Shipped, l, before, failed); err == nil && t.explains(message, l) {
			element = &t.Element
		}
	}
	return diffOutlines(beforeOutline, outline), element
}

// explains reports whether the fate accounts for the failure.
func (t traced) explains(message string, l locator.Locator) bool {
	if t.Fate == evidence.Late {
		return !t.now.hidden && t.was.isUnchanged(t.now) &&
			notThere.MatchString(message) && !wrongValue.MatchString(message)
	}
	reworded := t.now != nil && t.was.caption() != t.now.caption()
	return !reworded || !readsText(l) || !assertion.MatchString(message)
}
