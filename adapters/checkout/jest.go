package checkout

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/internal/jestcache"
	"github.com/flakewarden/flakewarden/internal/text"
)

// lostByJest says which test files are missing from jest-junit's report because they could not load,
// or nothing. That reporter leaves them out without a trace, unless reportTestSuiteErrors is set:
// https://github.com/jest-community/jest-junit#configuration
func (c *Checkout) lostByJest(ctx context.Context, job Job) string {
	if job.succeeded() {
		return ""
	}
	caches := jestcache.Find(c.options.Dir)
	unloaded := jestcache.Unloaded(caches)
	if len(unloaded) == 0 {
		return ""
	}
	isOfThatRun := func(name string) bool {
		file, err := os.Open(name)
		if err != nil {
			return false
		}
		defer file.Close()
		return jestcache.Describe(ctx, caches, file)
	}
	for _, pattern := range job.Reports {
		files, _ := report.Find(ctx, pattern) // Reading them has reported any error.
		if slices.ContainsFunc(files, isOfThatRun) {
			const why = "Jest's cache says that %s could not load, such as %s, which jest-junit leaves out"
			return fmt.Sprintf(why, text.Count(len(unloaded), "test file"), filepath.Base(unloaded[0]))
		}
	}
	return ""
}
