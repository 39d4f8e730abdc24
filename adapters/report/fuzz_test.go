package report_test

import (
	"context"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/ctrf"
	"github.com/flakewarden/flakewarden/adapters/gotest"
	"github.com/flakewarden/flakewarden/adapters/jest"
	"github.com/flakewarden/flakewarden/adapters/junit"
	"github.com/flakewarden/flakewarden/adapters/nunit"
	"github.com/flakewarden/flakewarden/adapters/playwright"
	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/adapters/trx"
	"github.com/flakewarden/flakewarden/evidence"
)

func FuzzJUnit(f *testing.F)      { fuzzReader(f, junit.Read) }
func FuzzGoTest(f *testing.F)     { fuzzReader(f, gotest.Read) }
func FuzzPlaywright(f *testing.F) { fuzzReader(f, playwright.Read) }
func FuzzJest(f *testing.F)       { fuzzReader(f, jest.Read) }
func FuzzTRX(f *testing.F)        { fuzzReader(f, trx.Read) }
func FuzzNUnit(f *testing.F)      { fuzzReader(f, nunit.Read) }
func FuzzCTRF(f *testing.F)       { fuzzReader(f, ctrf.Read) }

func FuzzAnyFormat(f *testing.F) {
	fuzzReader(f, func(ctx context.Context, r io.Reader) (evidence.Run, error) { return report.Read(ctx, "-", r) })
}

// fuzzReader checks that whatever a reader makes of its input can be judged, and
// is green only if it was read without error and some test passed or was skipped.
func fuzzReader(f *testing.F, read func(context.Context, io.Reader) (evidence.Run, error)) {
	seed := func(input string) {
		if _, err := read(f.Context(), strings.NewReader(input)); err == nil {
			f.Add(input)
		}
	}
	for _, s := range samples {
		seed(s.input)
	}
	for _, input := range failures {
		seed(input)
	}
	engine, err := flakewarden.New()
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, input string) {
		run, readErr := read(t.Context(), strings.NewReader(input))
		a, err := engine.Judge(t.Context(), run)
		require.NoError(t, err)
		if a.Status == flakewarden.Green {
			require.NoError(t, readErr)
			require.Positive(t, a.Counts.Passed+a.Counts.Skipped)
		}
	})
}
