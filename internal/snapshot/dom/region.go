package dom

import "strings"

// region is a part of a page that elements seldom leave, though the other parts often hold their copies.
type region int

const (
	unmarked region = iota
	content
	header
	footer
)

// inside returns the region of what e holds, given that e stands in r.
// The outermost landmark decides, since the footer of an article or a dialog is not the page's.
func (r region) inside(e *element) region {
	if r != unmarked || e.is("html", "body") {
		return r
	}
	switch role, id := e.role(), strings.ToLower(e.attr("id")); {
	case role == "main", role == "article", role == "dialog":
		return content
	case role == "contentinfo", strings.Contains(id, "footer"):
		return footer
	case role == "banner", strings.Contains(id, "header"):
		return header
	}
	return unmarked
}

// separates reports whether just one of the two is in r, and may be a copy of the other.
// An element that is unchanged and has no look-alike on either page has simply moved.
func (r region) separates(old, now *traits) bool {
	if (old.region == r) == (now.region == r) {
		return false
	}
	return !old.sharesCaption(now) || !old.isUnchanged(now.element)
}
