package render_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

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
		assert.Regexp(t, "22 proposals await review: `?flakewarden review list", out)
	}

	a.Verdicts[0].Name = "TestOther"
	assert.Len(t, render.Groups(a.Verdicts), 2, "other values in another test may have another cause")
	for i := range a.Verdicts {
		a.Verdicts[i].Label = evidence.RealDefect
	}
	assert.Len(t, render.Groups(a.Verdicts), 22)
}
