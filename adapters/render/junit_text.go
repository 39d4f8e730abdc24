package render

import (
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// gistLimit is how much of a failure's message goes into a line that sums it up.
const gistLimit = 300

// account words the verdict. Its first line stands alone, since summaries show no more.
func (t *judgedTest) account() string {
	v := *t.verdict
	label := Label(v)
	if detail := Detail(v); detail != "" {
		label += " (" + detail + ")"
	}
	lines := []string{text.Join(": ", t.effect()+", "+label, text.Line(v.Message, gistLimit))}
	add := func(heading, content string) {
		if content != "" {
			lines = append(lines, heading+": "+content)
		}
	}
	for _, reason := range v.Reasons {
		add("Why", reason)
	}
	add("Lost", text.Some(t.lostTests()))
	add("Test", whereabouts(v))
	add("To make it fail", escape.SpelledOut(v.Reproduce))
	add("Next", v.Next)
	return strings.Join(lines, "\n")
}

func (t *judgedTest) effect() string {
	switch v := t.verdict; {
	case v.Blocking:
		return "Blocking"
	case t.standing() == passed:
		return "Passed on a retry"
	case v.Quarantine != "":
		return "Failed under quarantine " + v.Quarantine
	}
	return "Failed but excused"
}

// lostTests names the tests that a failure of the suite took down.
func (t *judgedTest) lostTests() (names []string) {
	for _, res := range t.attempts {
		if test, lost := symptom.LostTest(res); lost {
			names = append(names, test.Name)
		}
	}
	return names
}

func withVariant(name, variant string) string {
	if variant == "" {
		return name
	}
	return name + " [" + variant + "]"
}

// marker starts such as [[ATTACHMENT|path]], for which Jenkins and GitLab publish a file of the workspace.
var marker = regexp.MustCompile(`\[\[(\w+\|)`)

// inertText keeps untrusted text from being obeyed by a reader of the XML, or by a CI
// runner in whose log that reader prints it. The encoder sees to what XML forbids.
func inertText(s string) string {
	var inert strings.Builder
	for line := range strings.Lines(text.Clean(s)) {
		inert.WriteString(inertLine(line))
	}
	return inert.String()
}

// inertName spells out what [inertText] would drop, so that two names stay two.
func inertName(s string) string { return inertLine(escape.SpelledOut(s)) }

func inertLine(line string) string {
	if strings.Contains(line, "[[") {
		line = marker.ReplaceAllString(line, "[ [$1")
	}
	return escape.Inert(line)
}
