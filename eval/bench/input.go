//go:build unix

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

// writeGoTest writes the run as "go test -json" would, which rounds to hundredths of a second.
func writeGoTest(w io.Writer, run evidence.Run) {
	for suite := range slices.Chunk(run.Results, synth.PerSuite) {
		event := func(format string, args ...any) {
			values := append([]any{suite[0].Suite}, args...)
			fmt.Fprintf(w, `{"Time":"2026-12-01T10:00:00.123456789Z","Package":%q,`+format+"}\n", values...)
		}
		event(`"Action":"start"`)
		outcome := evidence.Pass
		for _, r := range suite {
			output := func(text string) { event(`"Action":"output","Test":%q,"Output":%q`, r.Name, text+"\n") }
			seconds := math.Round(r.Seconds*100) / 100
			event(`"Action":"run","Test":%q`, r.Name)
			output("=== RUN   " + r.Name)
			if r.Outcome == evidence.Fail {
				outcome = evidence.Fail
				output("    " + r.Message)
			}
			output(fmt.Sprintf("--- %s: %s (%gs)", strings.ToUpper(string(r.Outcome)), r.Name, seconds))
			event(`"Action":%q,"Test":%q,"Elapsed":%g`, r.Outcome, r.Name, seconds)
		}
		event(`"Action":%q,"Elapsed":1`, outcome)
	}
}

// writeJUnit escapes nothing, since made-up runs need none.
func writeJUnit(w io.Writer, run evidence.Run) {
	fmt.Fprintln(w, `<?xml version="1.0" encoding="UTF-8"?>`+"\n<testsuites>")
	for suite := range slices.Chunk(run.Results, synth.PerSuite) {
		fmt.Fprintf(w, "<testsuite name=%q tests=\"%d\">\n", suite[0].Suite, len(suite))
		for _, r := range suite {
			fmt.Fprintf(w, `<testcase classname=%q name=%q time="%g">`, r.Suite, r.Name, r.Seconds)
			if r.Outcome == evidence.Fail {
				fmt.Fprintf(w, "<failure message=%q>%[1]s%s</failure>", r.Message, r.Stack)
			}
			fmt.Fprintln(w, "</testcase>")
		}
		fmt.Fprintln(w, "</testsuite>")
	}
	fmt.Fprintln(w, "</testsuites>")
}

// writeReport writes the run in the format that the path's ending names.
func writeReport(path string, run evidence.Run) error {
	var report bytes.Buffer
	if strings.HasSuffix(path, ".xml") {
		writeJUnit(&report, run)
	} else {
		writeGoTest(&report, run)
	}
	return os.WriteFile(path, report.Bytes(), 0o644)
}

// shape is the size of a project's runs, and the share of their tests that fail.
type shape struct {
	tests   int
	failing float64
}

func (s shape) run(n int) evidence.Run { return synth.Run(n, s.tests, s.failing) }

// fillStore makes a store of the first runs. It triages the last few, as they
// would have been, and only records the others, which is quicker.
func fillStore(ctx context.Context, path string, runs int, run func(int) evidence.Run) (err error) {
	store, err := sqlite.Open(ctx, path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	engine, err := flakewarden.New(flakewarden.WithStore(store))
	for n := 0; n < runs && err == nil; n++ {
		if n < runs-3 {
			err = engine.Record(ctx, run(n))
		} else {
			_, err = engine.Triage(ctx, run(n))
		}
	}
	if err != nil {
		return err
	}
	return insight.Refresh(ctx, store, insight.Options{})
}

// copyFile waits for the disk, so that the command that is timed next does not.
func copyFile(to, from string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	file, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}
