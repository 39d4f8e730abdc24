package uipath

import (
	"cmp"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// A button's key comes back as the task's action.
const (
	approveAction = "approve"
	rejectAction  = "reject"
	reasonField   = "reason"
)

const (
	tagPrefix = "flakewarden:"
	// maxChange keeps a task well within Action Center's megabyte, however JSON escapes it.
	maxChange = 100 << 10
)

type taskRequest struct {
	Title       string            `json:"title"`
	Priority    string            `json:"priority"`
	Catalog     string            `json:"taskCatalogName,omitempty"`
	ExternalTag string            `json:"externalTag"`
	Data        map[string]string `json:"data"`
	Layout      struct {
		Components []component `json:"components"`
	} `json:"formLayout"`
}

// component is one of form.io's.
type component struct {
	Type     string `json:"type"`
	Key      string `json:"key"`
	Label    string `json:"label"`
	Input    bool   `json:"input"`
	Disabled bool   `json:"disabled,omitempty"`
	Rows     int    `json:"rows,omitempty"`
	Action   string `json:"action,omitempty"`
}

// newTask lays out the proposal. Form.io evaluates templates in a layout, so all
// that is untrusted goes into the data of plain, disabled fields.
func newTask(p route.Proposal, catalog string) (taskRequest, error) {
	change, err := describeChange(p)
	if err != nil {
		return taskRequest{}, err
	}
	t := taskRequest{
		Title:    text.Line(fmt.Sprintf("flakewarden: %s for %s", p.Kind, visible(p.String())), 500),
		Priority: "Medium", Catalog: catalog, Data: map[string]string{reasonField: ""},
		// With the time, a new store that proposes the same again does not inherit an old approval.
		ExternalTag: contentTag(p) + p.Proposed.UTC().Format(time.RFC3339),
	}
	for _, field := range []struct{ key, label, value string }{
		{"summary", "If you approve", p.Summary},
		{"test", "Test", p.String()},
		{"project", "Project", p.Project},
		{"owner", "Owner", p.Owner},
		{"message", "Failure", text.Ends(p.Message, 4<<10)},
		{"covers", "It would cover", text.Ends(p.Covers(), 16<<10)},
		{"evidence", "Evidence", text.Head(strings.Join(p.Evidence, "\n"), 16<<10)},
		{"change", "Change", change},
		{"run", "Last seen in", cmp.Or(p.LastSeen.URL, p.LastSeen.Run)},
		{"proposal", "Proposal", fmt.Sprintf("%s, revision %d", p.ID, p.Revision)},
	} {
		if field.value != "" {
			rows := min(strings.Count(field.value, "\n")+len(field.value)/100+1, 30)
			t.Data[field.key] = visible(field.value)
			t.Layout.Components = append(t.Layout.Components, component{
				Type: "textarea", Key: field.key, Label: field.label, Input: true, Disabled: true, Rows: rows,
			})
		}
	}
	t.Layout.Components = append(t.Layout.Components,
		component{Type: "textarea", Key: reasonField, Label: "Your reason (optional)", Input: true, Rows: 2},
		component{Type: "button", Key: approveAction, Label: "Approve", Input: true, Action: "submit"},
		component{Type: "button", Key: rejectAction, Label: "Reject", Input: true, Action: "submit"},
	)
	return t, nil
}

func contentTag(p route.Proposal) string { return tagPrefix + p.ID + ":" + p.Digest + ":" }

// describeChange never shortens a change: an approval is of all of it.
func describeChange(p route.Proposal) (string, error) {
	c := p.Change
	switch {
	case c == nil:
		return "", nil
	case len(c.Diff) > maxChange:
		return "", fmt.Errorf("its diff is too large for a form; decide it with 'flakewarden review show %s'", p.ID)
	case c.Diff != "":
		return c.Diff, nil
	case len(c.Content) <= maxChange && utf8.Valid(c.Content):
		return fmt.Sprintf("%s becomes:\n\n%s", c.Path, c.Content), nil
	}
	return fmt.Sprintf("%s is replaced by %s (%s), which this form cannot show. "+
		"Look at the run's own copy before you approve.",
		c.Path, text.Count(len(c.Content), "byte"), route.FileDigest(c.Content)), nil
}

// visible spells out the characters that would hide or reorder what a person reads.
func visible(s string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(s, "\r\n", "\n") {
		if r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&out, "[%U]", r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
