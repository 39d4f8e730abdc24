package render_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
)

func defect(name string, reasons ...string) evidence.Verdict {
	return evidence.Verdict{Suite: "shop", Name: name, Label: evidence.RealDefect, Blocking: true, Reasons: reasons}
}

func red(verdicts ...evidence.Verdict) *flakewarden.Assessment {
	return &flakewarden.Assessment{Run: "7", Status: flakewarden.Red, Verdicts: verdicts}
}

func TestMarkdownKeepsToItsLimit(t *testing.T) {
	a := red()
	for i := range 500 {
		a.Verdicts = append(a.Verdicts, defect(fmt.Sprint("Test", i), "It is new."))
	}
	out := render.Markdown(a, 4000)
	assert.LessOrEqual(t, len(out), 4000)
	assert.Contains(t, out, "Blocked by 500 real defects")
	assert.Contains(t, out, "Left out for length")
}

func TestColourChangesNoWord(t *testing.T) {
	a := red(defect("TestPay", "It is new."))
	plain, coloured := render.Text(a, render.Terminal{}), render.Text(a, render.Terminal{Colour: true})
	assert.Contains(t, coloured, "\x1b[1;31mREAL DEFECT\x1b[0m")
	assert.Equal(t, plain, regexp.MustCompile("\x1b\\[[\\d;]*m").ReplaceAllString(coloured, ""))
}

func TestReasonsWrapOnlyOnATerminal(t *testing.T) {
	reason := strings.TrimSpace(strings.Repeat("word ", 40))
	a := red(defect("TestPay", reason))
	assert.Contains(t, render.Text(a, render.Terminal{}), reason)

	body, _, _ := strings.Cut(render.Text(a, render.Terminal{Width: 60}), "Blocked by")
	assert.Equal(t, 40, strings.Count(body, "word"))
	for line := range strings.SplitSeq(body, "\n") {
		assert.LessOrEqual(t, len(line), 60, line)
	}
}

func TestUntrustedTextStaysText(t *testing.T) {
	const hostile = "a\n::error::x \x1b[2J ##[group] <!-- marker -->"
	v := defect(hostile, hostile)
	v.Message, v.Cause = hostile, hostile
	a := red(v)
	a.Run, a.Incomplete = hostile, hostile
	for _, format := range []string{"text", "markdown", "json"} {
		var out strings.Builder
		require.NoError(t, render.Write(&out, format, a))
		assert.Contains(t, out.String(), "marker", format)
		assert.NotRegexp(t, "(?m)^\\s*::|\x1b|##\\[", out.String(), format)
	}
	assert.NotContains(t, render.Markdown(a, render.SummaryLimit), "<!--")
}

func TestJSONReadsBack(t *testing.T) {
	a := red(defect("Test##[x]", "It is new."))
	content, err := render.JSON(a)
	require.NoError(t, err)
	got, err := render.ReadJSON(strings.NewReader(content))
	require.NoError(t, err)
	assert.Equal(t, a, got)

	_, err = render.ReadJSON(strings.NewReader(`{"run": "7"}`))
	assert.ErrorContains(t, err, "no status")
}

func TestAnUnknownFormatWritesNothing(t *testing.T) {
	var out strings.Builder
	assert.ErrorContains(t, render.Write(&out, "html", red()), "use text, markdown or json")
	assert.Empty(t, out.String())
}

func TestGroupsJoinOnlyWhatSharesACause(t *testing.T) {
	saying := func(name, signature, message string) evidence.Verdict {
		v := defect(name)
		v.Signature, v.Message = signature, message
		return v
	}
	parent := defect("TestParent")
	parent.FollowsSubtests = true
	var names [][]string
	for _, group := range render.Groups([]evidence.Verdict{
		saying("TestA", "1", "the ledger does not balance"),
		saying("TestB", "", "failed"),
		parent,
		saying("TestC", "1", "the ledger does not balance"),
		saying("TestD", "", "failed"),
	}) {
		var tests []string
		for _, v := range group {
			tests = append(tests, v.Name)
		}
		names = append(names, tests)
	}
	assert.Equal(t, [][]string{{"TestA", "TestC"}, {"TestB"}, {"TestD"}}, names)
}

func TestCasesOfOneTestThatFlakeAlikeAreShownOnce(t *testing.T) {
	a := red()
	for i := range 22 {
		a.Verdicts = append(a.Verdicts, evidence.Verdict{
			Name: fmt.Sprint("TestSync/", i), Label: evidence.Flaky, Signature: fmt.Sprint(i),
			Message: fmt.Sprintf("replica %d fell behind", i), Proposals: []string{fmt.Sprint("p", i)},
		})
	}
	for _, out := range []string{render.Text(a, render.Terminal{}), render.Markdown(a, render.SummaryLimit)} {
		assert.Equal(t, 1, strings.Count(out, "fell behind"))
		assert.Regexp(t, "These tests have 22 proposals: `?flakewarden review list", out)
	}

	a.Verdicts[0].Name = "TestOther"
	assert.Len(t, render.Groups(a.Verdicts), 2, "other values in another test may have another cause")
	for i := range a.Verdicts {
		a.Verdicts[i].Label = evidence.RealDefect
	}
	assert.Len(t, render.Groups(a.Verdicts), 22)
}

func TestWhatIsUnprovenReadsAsUnexplained(t *testing.T) {
	a := red()
	a.Verdicts = []evidence.Verdict{
		{Name: "TestA", Label: evidence.RealDefect, Certainty: evidence.Likely, Cause: evidence.Regression},
		{Name: "TestB", Label: evidence.RealDefect, Certainty: evidence.Unproven},
	}
	for i := range a.Verdicts {
		a.Verdicts[i].Blocking, a.Verdicts[i].Signature, a.Verdicts[i].Message = true, "s", "the cart is closed"
	}
	assert.Equal(t, "Blocked by 1 real defect and 1 unexplained failure", render.Headline(a))
	assert.Contains(t, render.Text(a, render.Terminal{}), "REAL DEFECT  TestA  (regression, likely)")
	assert.Contains(t, render.Text(a, render.Terminal{}), "UNEXPLAINED  TestB  (unproven)")
	assert.Contains(t, render.Markdown(a, render.SummaryLimit), "### Blocking: unexplained (unproven)")
	assert.Len(t, render.Breakages(a.Verdicts), 1, "it is filed once")

	a.Status, a.Verdicts = flakewarden.Retryable, a.Verdicts[:1]
	a.Verdicts[0].Label, a.Verdicts[0].Cause = evidence.Environment, evidence.OutsideChange
	assert.Equal(t, "Blocked by a change outside the repository, which broke 1 test", render.Headline(a))
}

func TestAnOwnerPlaceAndStepStayText(t *testing.T) {
	const attack = "`x`\n::error::\x1b[2J<img src=x> [a](b): flakewarden `\n# h"
	a := red()
	a.Verdicts = []evidence.Verdict{{
		Name: "TestA", Label: evidence.Flaky, Certainty: attack, Next: attack, Ownership: evidence.Ownership{Owner: attack, File: attack},
	}}
	assert.NotRegexp(t, "(?m)^(::|# h)|\x1b", render.Text(a, render.Terminal{}))
	var page strings.Builder
	require.NoError(t, goldmark.New(goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(render.Markdown(a, render.SummaryLimit)), &page))
	assert.NotRegexp(t, "<(img|a|h1)\\b", page.String())
}
