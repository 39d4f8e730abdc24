package scan_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/scan"
)

func TestPathsFromTheRepositorysRoot(t *testing.T) {
	r := gittest.New(t)
	r.Write(map[string]string{"cart/a_test.go": "", "pay/b_test.go": ""})
	t.Chdir(filepath.Join(r.Dir, "cart"))
	outside := filepath.ToSlash(filepath.Join(t.TempDir(), "c_test.go"))
	for file, want := range map[string]string{
		"a_test.go": "cart/a_test.go", "../pay/b_test.go": "pay/b_test.go", outside: outside,
		filepath.ToSlash(r.Dir) + "/pay/b_test.go": "pay/b_test.go",
	} {
		of := func(file string) *scan.Result {
			return &scan.Result{
				Tests: []scan.Test{{File: file}}, Findings: []scan.Finding{{File: file}}, Problems: []scan.Problem{{File: file}},
			}
		}
		result := of(file)
		assert.Equal(t, of(want), result.FromRoot(t.Context()))
		assert.Equal(t, of(file), result)
	}
}
