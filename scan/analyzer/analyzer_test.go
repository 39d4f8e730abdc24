package analyzer_test

import (
	"testing"

	"golang.org/x/tools/go/analysis/analysistest"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/scan/analyzer"
)

func TestAnalyzer(t *testing.T) {
	testenv.SkipIfShort(t)
	analysistest.Run(t, analysistest.TestData(), analyzer.New(), "a")
}
