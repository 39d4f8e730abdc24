package runfile_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/evidence"
)

const line = `{"id":7,"extra":1,"results":[{"name":"a","outcome":"FAIL"}]}` + "\r\n"

func read(t *testing.T, input string) (runs []evidence.Run, err error) {
	for run, err := range runfile.Read(t.Context(), strings.NewReader(input)) {
		if err != nil {
			return runs, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func TestRead(t *testing.T) {
	want := []evidence.Run{{ID: "7", Results: []evidence.Result{{Test: evidence.Test{Name: "a"}, Outcome: evidence.Fail}}}}
	var written strings.Builder
	require.NoError(t, runfile.Write(&written, want[0]))
	utf16 := "\xff\xfe" + strings.Join(strings.Split(line, ""), "\x00") + "\x00"
	for _, input := range []string{line, "\ufeff" + line + "\n", utf16, written.String()} {
		runs, err := read(t, input)
		require.NoError(t, err)
		require.Equal(t, want, runs)
	}
}

func TestKeepsWhatTellsATrueRetryAndAWholeRun(t *testing.T) {
	want := evidence.Run{
		ID: "7", AllowEmpty: true, AddedUp: true, RanToEnd: true, RetryNote: "There was no time.", Seed: "12",
		Experiments: []evidence.Experiment{{Kind: evidence.RateAtBase, Here: evidence.Tally{Runs: 8, Failures: 4}}},
		Results:     []evidence.Result{{Outcome: evidence.Pass, Repeat: evidence.Narrowed}},
	}
	var written strings.Builder
	require.NoError(t, runfile.Write(&written, want))
	runs, err := read(t, written.String())
	require.NoError(t, err)
	require.Equal(t, []evidence.Run{want}, runs)
}

func TestErrorsNameTheLine(t *testing.T) {
	for input, want := range map[string]string{
		`{"results":[]}`: `line 2: the run has no "id"`,
		`{"id":"1"}`:     `line 2: the run has no "results"`,
		`{"id":"1","results":[{"outcome":"ok"}]}`:                    `line 2: result 1: "outcome" is "ok"`,
		`{"id":"1","results":[{"outcome":"pass","repeat":"again"}]}`: `line 2: result 1: "repeat" is "again"`,
		`{"id":"1","res`: "line 2: unexpected end",
	} {
		_, err := read(t, line+input)
		require.ErrorContains(t, err, want)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(line)
	f.Fuzz(func(t *testing.T, input string) {
		runs, _ := read(t, input)
		for _, run := range runs {
			require.NotEmpty(t, run.ID)
		}
	})
}
