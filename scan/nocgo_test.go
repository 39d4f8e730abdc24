//go:build !cgo

package scan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/scan"
)

func TestWithoutCgoSaysWhatIsLeftOut(t *testing.T) {
	t.Chdir(t.TempDir())
	testenv.WriteFiles(t, ".", map[string]string{"a_test.go": sleepy, "test_a.py": "def test_a(): pass"})
	result, err := newScanner(t, scan.Options{}).Scan(t.Context(), ".")
	require.NoError(t, err)
	assert.Len(t, result.Tests, 2)
	assert.Equal(t, []scan.Problem{
		{File: "test_a.py", Message: "this build has no python parser; build with CGO_ENABLED=1 and a C compiler", Skipped: true},
	}, result.Problems)
}
