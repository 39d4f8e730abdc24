package render

import (
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// SummaryLimit is a little under the 1 MiB that GitHub takes as one step's summary.
const SummaryLimit = 1_000_000

const (
	nameLimit = 300
	// closingRoom is kept for the line that says how much was left out.
	closingRoom = 100
)

// Markdown returns the assessment as GitHub-flavoured Markdown of at most limit
// bytes, leaving out the least grave verdicts if it must. The headline is always
// there, so the limit should be a few thousand or more.
func Markdown(a *flakewarden.Assessment, limit int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "## flakewarden: %s\n\n", Headline(a))
	fmt.Fprintf(&out, "Run %s, %s.\n", escape.Code(a.Run, nameLimit), Tally(a.Counts))
	if a.Incomplete != "" {
		fmt.Fprintf(&out, "\n**The run is incomplete:** %s\n", escape.Prose(a.Incomplete, 600))
	}
	groups := Groups(a.Verdicts)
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
	const testsShown = 10
	var out strings.Builder
	v := group[0]
	label := Label(v)
	if detail := Detail(v); detail != "" {
		label += " (" + escape.Prose(detail, 80) + ")"
	}
	fmt.Fprintf(&out, "\n### %s: %s\n\n", effect(v), label)
	for _, member := range group[:min(len(group), testsShown)] {
		fmt.Fprintf(&out, "- %s\n", testItem(member))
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
	out.WriteString(ReproduceSection(v.Reproduce))
	var next []string
	for _, step := range steps(group) {
		next = append(next, stepText(step))
	}
	if len(next) > 0 {
		fmt.Fprintf(&out, "\n**Next:** %s\n", strings.Join(next, "\n\n"))
	}
	return out.String()
}

// ReproduceSection returns the Markdown that offers a shell line which makes a test fail, or nothing for none.
func ReproduceSection(command string) string {
	const limit = 4000 // A part of a command is no use.
	if command == "" || len(command) > limit {
		return ""
	}
	return "\n**To make it fail:**\n\n" + escape.Fence(command, "sh", limit)
}

// testItem sets the owner as code, so that a comment notifies nobody.
func testItem(v evidence.Verdict) string {
	item := escape.Code(v.Test().String(), nameLimit)
	if v.File != "" {
		item += " in " + escape.Code(place(v), nameLimit)
	}
	if v.Owner != "" {
		item += ", owned by " + escape.Code(v.Owner, nameLimit)
	}
	return item
}

// stepText sets the command that ends a step as code.
func stepText(step string) string {
	const limit = 600
	if words, arguments, found := strings.Cut(step, ": flakewarden "); found {
		return escape.Prose(words, limit) + ": " + escape.Code("flakewarden "+arguments, nameLimit)
	}
	return escape.Prose(step, limit)
}
