package retry_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// output runs a command whose failure is the point.
func output(t *testing.T, input []byte, program string, args ...string) []byte {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = bytes.NewReader(input)
	out, _ := cmd.Output()
	require.NotEmpty(t, out, program)
	return out
}

// convert runs the tests, and returns their JSON and the XML of each converter.
func convert(t *testing.T, flags ...string) (stream []byte, converted map[string][]byte) {
	testenv.SkipIfShort(t)
	gotestsum, goJUnitReport := testenv.Program(t, "gotestsum"), testenv.Program(t, "go-junit-report")
	args := append([]string{"test", "./testdata/converted", "-vet=off", "-parallel=2"}, flags...)
	stream = output(t, nil, "go", append(args, "-json")...)
	verbose := output(t, nil, "go", append(args, "-v")...)

	file := filepath.Join(t.TempDir(), "r.xml")
	output(t, nil, gotestsum, "--junitfile", file, "--raw-command", "--", "cat", writeTemp(t, stream))
	summed, err := os.ReadFile(file)
	require.NoError(t, err)
	return stream, map[string][]byte{
		"gotestsum":             summed,
		"go-junit-report -v":    output(t, verbose, goJUnitReport),
		"go-junit-report -json": output(t, stream, goJUnitReport, "-parser", "gojson"),
	}
}

func writeTemp(t *testing.T, content []byte) string {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"r.json": string(content)})
	return filepath.Join(dir, "r.json")
}

// judge returns, for each test, its attempts as they are recorded and then its verdict.
func judge(t *testing.T, content []byte) map[string][]string {
	run, err := report.Read(t.Context(), "report", bytes.NewReader(content))
	require.NoError(t, err)
	engine, err := flakewarden.New()
	require.NoError(t, err)
	a, err := engine.Triage(t.Context(), run)
	require.NoError(t, err)
	require.Empty(t, a.Incomplete)

	tests := map[string][]string{}
	for stored, err := range engine.Store().Runs(t.Context(), evidence.RunQuery{}) {
		require.NoError(t, err)
		for _, r := range stored.Results {
			tests[r.Name] = append(tests[r.Name], fmt.Sprint(r.Outcome, " ", r.Repeat, r.Signature))
		}
	}
	for _, v := range a.Verdicts {
		tests[v.Name] = append(tests[v.Name], fmt.Sprint(v.Label, " ", v.Certainty, " blocking:", v.Blocking))
	}
	return tests
}

func TestAttemptsSurviveConversionToJUnit(t *testing.T) {
	stream, converted := convert(t, "-count=1", "-skip=TestPrintsAnAttribute")
	want := judge(t, stream)
	assert.Len(t, want["TestTwice"], 4)
	assert.Contains(t, want["TestFlaky"], "flaky proved blocking:false")
	assert.Contains(t, want["TestParallel/flaky"], "flaky proved blocking:false")
	for converter, content := range converted {
		assert.Equal(t, want, judge(t, content), converter)
	}
}

// The XML does not always show which round an attempt was of.
func TestARetryInOneRoundExcusesNoOther(t *testing.T) {
	stream, converted := convert(t, "-count=2", "-skip=TestPrintsAnAttribute")
	want := judge(t, stream)
	assert.Contains(t, strings.Join(want["TestBreaksFirst"], " "), "blocking:true")
	for converter, content := range converted {
		got := judge(t, content)
		for test := range want {
			assert.ElementsMatch(t, want[test], got[test], "%s: %s", converter, test)
		}
	}
}

func TestPrintedAttributesExcuseNothing(t *testing.T) {
	stream, converted := convert(t, "-count=1", "-run=TestPrintsAnAttribute")
	assert.Equal(t, judge(t, stream), judge(t, converted["gotestsum"]))
	for converter, content := range converted {
		assert.Contains(t, judge(t, content)["TestPrintsAnAttribute"], "real_defect unproven blocking:true", converter)
		run, err := report.Read(t.Context(), "report", bytes.NewReader(content))
		require.NoError(t, err)
		stands := func(r evidence.Result) bool { return !r.Retried && strings.Contains(r.Message, "wrong tax") }
		assert.True(t, slices.ContainsFunc(run.Results, stands), converter)
	}
}
