package web

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// view is what a template is given.
type view struct {
	Data    any
	Page    string
	Visitor visitor
	// HasTokens is whether signing in can work.
	HasTokens bool
	// Root leads from the address that was asked for to the front page.
	Root string
	Now  time.Time
	r    *request
}

// Param returns a parameter of the request.
func (v view) Param(name string) string { return v.r.query.Get(name) }

// With returns this page's address with one parameter changed.
func (v view) With(name, value string) string { return v.r.with(name, value) }

// Here returns this page's address.
func (v view) Here() string { return v.r.here() }

// To returns the address of another listing of the same project and days, with more pairs of name and value.
func (v view) To(page string, more ...string) string {
	return href(v.Root+page, append(more, "project", v.Param("project"), "days", v.Param("days"))...)
}

// Typed returns what the visitor had put into a field of the named form before they were turned away.
func (v view) Typed(form, field string) string {
	if v.Param("form") != form {
		return ""
	}
	return v.Param(field)
}

// Picked reports whether the visitor had ticked the box with that value, which covers its proposals' digests.
func (v view) Picked(value string) bool { return slices.Contains(v.r.query["picked"], pickName(value)) }

// Done says what the decision that led here did, or nothing.
func (v view) Done() string {
	state := route.State(v.Param("done"))
	n, _ := strconv.Atoi(v.Param("count"))
	if n < 1 || state != route.Approved && state != route.Rejected {
		return ""
	}
	return fmt.Sprintf("You %s %s.", state, text.Count(n, "proposal"))
}
