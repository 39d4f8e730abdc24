// Package markdown writes an assessment as GitHub-flavoured Markdown.
package markdown

import (
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/present"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

const (
	testsShown = 10
	nameLimit  = 300
	// closingRoom is kept for the line that says how much was left out.
	closingRoom = 100
)

// Assessment returns the assessment in at most limit bytes, leaving out the
// least grave verdicts if it must. The limit is at least a few thousand.
func Assessment(a *flakewarden.Assessment, limit int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "## flakewarden: %s\n\nRun %s, %s.\n", present.Headline(a), escape.Code(a.Run, nameLimit), present.Tally(a.Counts))
	if a.Incomplete != "" {
		fmt.Fprintf(&out, "\n**The run is incomplete:** %s\n", escape.Prose(a.Incomplete, 600))
	}
	groups := present.Groups(a.Verdicts)
	for i, group := range groups {
		section := groupSection(group)
		if out.Len()+len(section)+closingRoom > limit {
			fmt.Fprintf(&out, "\nLeft out for length: %s of failures.\n", text.Count(len(groups)-i, "more group"))
			break
		}
		out.WriteString(section)
	}
	return out.String()
}

func groupSection(group []evidence.Verdict) string {
	var out strings.Builder
	v := group[0]
	label, cause := present.Kind(v)
	if cause != "" {
		label += " (" + escape.Prose(cause, 60) + ")"
	}
	state := "Not blocking"
	if v.Blocking {
		state = "Blocking"
	}
	fmt.Fprintf(&out, "\n### %s: %s\n\n", state, label)
	for _, member := range group[:min(len(group), testsShown)] {
		fmt.Fprintf(&out, "- %s\n", escape.Code(member.Test().String(), nameLimit))
	}
	if more := len(group) - testsShown; more > 0 {
		fmt.Fprintf(&out, "- and %d more that failed in the same way\n", more)
	}
	if v.Message != "" {
		out.WriteString("\n" + escape.Fence(v.Message, "text", 500))
	}
	out.WriteString("\n**Why:**\n\n")
	for _, reason := range v.Reasons {
		fmt.Fprintf(&out, "- %s\n", escape.Prose(reason, 600))
	}
	step, command := present.Next(v)
	fmt.Fprintf(&out, "\n**Next:** %s\n", strings.TrimSpace(step+" "+escape.Code(command, nameLimit)))
	return out.String()
}
