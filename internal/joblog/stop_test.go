package joblog_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/joblog"
)

func TestLogsOfRunsThatStoppedEarly(t *testing.T) {
	for _, log := range []string{
		"!!!!!!!! stopping after 1 failures !!!!!!!!",
		"Testing stopped early after 5 maximum allowed failures.",
		"  1 failed\n  3 did not run",
		"warning: 7/9 tests were not run due to test failure",
		"2026-03-01T09:00:00Z      Summary [   1.5s] 4/9 tests run: 3 passed, 1 failed, 0 skipped",
		"error: test failed, to rerun pass `--lib`",
		"[INFO] billing .................... SKIPPED",
		"[INFO] This project has been banned from the build due to previous failures.",
		"> Task :cart:test FAILED\n\nFAILURE: Build failed with an exception.\nExecution failed for task ':cart:test'.",
		"1/4 Test #1: a ...   Passed\n2/4 Test #7: b ...***Failed\n\n50% tests passed, 1 tests failed out of 2",
		"Test Suites: 1 failed, 1 of 3 total",
		"Test Suites: 1 failed, 1 skipped, 1 passed, 2 of 4 total\nTest Suites: 1 failed, 1 total",
		" Test Files  1 failed | 2 passed (6)",
		"> shop@1.0.0 test\n> mocha --bail test/",
		"$ bundle exec rspec --fail-fast",
		"3 examples, 1 failure, 1 error occurred outside of examples",
		"PHPUnit 11.5.0\n\n..F\n\nTime: 00:00.012, Memory: 8.00 MB",
		"##[group]Run make generate\nmake generate\ngo test -failfast -json ./...\n##[endgroup]",
		"+ pytest -q -x tests",
		"Bail out! no database",
		"Skipping the remaining specs because an earlier one failed",
	} {
		_, stopped := joblog.Read(log).StoppedEarly()
		assert.True(t, stopped, log)
	}
}

func TestLogsOfRunsThatWentOn(t *testing.T) {
	for _, log := range []string{
		"     Summary [   1.5s] 9/9 tests run: 8 passed, 1 failed, 2 skipped",
		"error: test failed, to rerun pass `--lib`\n     Running tests/b.rs\nerror: 1 target failed:\n    `--lib`",
		"[INFO] Tests are skipped.\nCartTest > total() SKIPPED",
		"> Task :test FAILED\nExecution failed for task ':test'.",
		"$ ./gradlew test --continue\n> Task :cart:test FAILED",
		"> Task :cart:test FAILED\n> Task :billing:test\nExecution failed for task ':cart:test'.",
		"1/2 Test #1: a ...***Failed\n2/2 Test #2: b ...***Not Run (Disabled)\n0% tests passed, 1 tests failed out of 1",
		"Test Suites: 1 failed, 1 skipped, 1 passed, 2 of 3 total\nTests:       2 failed, 1 todo, 1 passed, 4 total",
		"Test Suites: 1 failed, 1 of 3 total\nTest Suites: 1 failed, 2 passed, 3 total",
		" Test Files  1 failed | 4 passed | 1 skipped (6)",
		"...\nPHPUnit 11.5.0\n\n..F.      4 / 4 (100%)\n\nTime: 00:00.012, Memory: 8.00 MB",
		"$ cargo nextest run --no-fail-fast\n$ jest --bail=0\n$ jest --bail 20\n$ go test -failfast=false\n$ pytest --maxfail=10",
		"  ✓ the build is aborted after 3 failures (4 ms)\n  ✓ accepts --bail",
		"    pool_test.go:12: test server stopped because the dial failed",
		"worker: stopping after 3 failed attempts",
	} {
		line, stopped := joblog.Read(log).StoppedEarly()
		assert.False(t, stopped, "%s\n\nline %d", log, line.LineNumber)
	}
}
