package report_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/report"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/joblog"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// project is a folder in which real tools write their reports.
type project struct {
	*testing.T
	dir string
}

func newProject(t *testing.T, files map[string]string) project {
	testenv.SkipIfShort(t)
	t.Parallel()
	p := project{t, t.TempDir()}
	testenv.WriteFiles(t, p.dir, files)
	return p
}

func newNodeProject(t *testing.T, files map[string]string) project {
	p := newProject(t, files)
	require.NoError(t, os.Symlink(testenv.NodeModules(t), filepath.Join(p.dir, "node_modules")))
	return p
}

// run returns the command's log. Its failures are the point.
func (p project) run(program, args string) string {
	cmd := exec.CommandContext(p.Context(), program, strings.Fields(args)...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "GOFLAGS=-buildvcs=false")
	log, _ := cmd.CombinedOutput()
	p.Logf("%s %s\n%s", program, args, log)
	return string(log)
}

func (p project) read(pattern string) evidence.Run {
	run, err := report.ReadFiles(p.Context(), filepath.Join(p.dir, pattern))
	require.NoError(p, err)
	return run
}

func (p project) expect(pattern, want string) {
	p.Helper()
	assert.ElementsMatch(p, strings.Fields(want), strings.Fields(outline(p.read(pattern))), pattern)
}

func stoppedEarly(log string) bool {
	_, stopped := joblog.Read(log).StoppedEarly()
	return stopped
}

func TestGotestsum(t *testing.T) {
	p := newProject(t, map[string]string{"go.mod": "module m\n\ngo 1.26\n", "a_test.go": `package p
import "testing"
var spoilt bool
func TestA(t *testing.T) { spoilt = !spoilt }
func TestB(t *testing.T) { if spoilt { t.Fail() } }`})
	for args, want := range map[string]string{
		"--rerun-fails --packages . --": "TestA:pass TestB:fail+ TestB:pass/narrowed",
		"-- -count=2":                   "TestA:pass TestB:fail TestA:pass TestB:pass/sample",
		"-- -cpu=1,2":                   "TestA:pass TestB:fail TestA:pass TestB:pass/sample",
	} {
		p.run(testenv.Program(t, "gotestsum"), "--jsonfile r.json --junitfile r.xml "+args+" -vet=off")
		p.expect("r.json", want)
		p.expect("r.xml", want)
	}
}

func TestPytest(t *testing.T) {
	p := newProject(t, map[string]string{"test_a.py": `import os
tries = []
def test_a():
    tries.append(1)
    assert len(tries) > 1 or os.environ.get("PYTEST_XDIST_WORKER") == "gw1"
def test_b(): pass
`})
	python := testenv.Variable(t, "FLAKEWARDEN_TEST_PYTHON", "a Python with pytest, xdist and rerunfailures")
	p.run(python, "-m pytest --junitxml each.xml -n 2 --dist each")
	p.expect("each.xml", "test_a:fail test_a:pass/sample test_b:pass test_b:pass")
	p.run(python, "-m pytest --junitxml reruns.xml --reruns 1")
	p.expect("reruns.xml", "test_a:fail+ test_a:pass test_b:pass")
}

func TestCTest(t *testing.T) {
	p := newProject(t, map[string]string{"CMakeLists.txt": `cmake_minimum_required(VERSION 3.21)
project(p NONE)
enable_testing()
add_test(NAME fails COMMAND ${CMAKE_COMMAND} -E false)
add_test(NAME disabled COMMAND ${CMAKE_COMMAND} -E true)
add_test(NAME skips COMMAND ${CMAKE_COMMAND} -E false)
add_test(NAME unbuilt COMMAND no-such-program)
set_tests_properties(disabled PROPERTIES DISABLED ON)
set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 1)
`})
	p.run(testenv.Program(t, "cmake"), ".")
	assert.True(t, stoppedEarly(p.run("ctest", "--stop-on-failure")))
	assert.False(t, stoppedEarly(p.run("ctest", "--output-junit built.xml -E unbuilt")))
	p.expect("built.xml", "fails:fail disabled:skip skips:skip")
	p.run("ctest", "--output-junit all.xml")
	assert.Equal(t, "unbuilt could not be started (Unable to find executable)", p.read("all.xml").Incomplete)
}

func TestJest(t *testing.T) {
	p := newNodeProject(t, map[string]string{
		"package.json": `{"jest":{"projects":[{"displayName":"a","globals":{"OK":false}},{"displayName":"b","globals":{"OK":true}}]}}`,
		"a.test.js":    "test('a', () => expect(OK).toBe(true))",
		"b.test.js":    "require('./missing')",
	})
	assert.False(t, stoppedEarly(p.run("node_modules/.bin/jest", "-i --json --outputFile a.json a.test")))
	p.expect("a.json", "a:fail a:pass~/sample")
	p.run("node_modules/.bin/jest", "-i --json --outputFile b.json b.test")
	assert.Contains(t, p.read("b.json").Incomplete, "b.test.js failed to run")
	assert.True(t, stoppedEarly(p.run("node_modules/.bin/jest", "-i --bail")))
}

func TestVitest(t *testing.T) {
	p := newNodeProject(t, map[string]string{
		"package.json":  "{}",
		"whole.test.js": "let n = 0; describe('', () => { test('a', { retry: 1 }, () => expect(n++).toBe(1)); test('b', () => expect(1).toBe(2)); test.skip('c') })",
		"hook.test.js":  "test('a', () => expect(1).toBe(2)); describe('cart', () => { beforeAll(() => { throw Error('no') }); test('b', () => {}) })",
	})
	vitest := func(name, args string) string {
		return p.run("node_modules/.bin/vitest", "run --globals --no-cache --reporter=default --reporter=json --reporter=junit "+
			"--outputFile.json="+name+".json --outputFile.junit="+name+".xml "+args)
	}
	assert.False(t, stoppedEarly(vitest("whole", "whole")))
	p.expect("whole.json", "a:fail+ a:pass b:fail c:skip")
	assert.Empty(t, p.read("whole.xml").Incomplete)

	vitest("hook", "hook")
	assert.Contains(t, p.read("hook.json").Incomplete, "a describe block failed")
	assert.Contains(t, p.read("hook.xml").Incomplete, "cart failed, and its tests were skipped")

	assert.True(t, stoppedEarly(vitest("bail", "--bail=1 --no-file-parallelism")))
	assert.NotEmpty(t, p.read("bail.json").Incomplete)
	assert.Contains(t, p.read("bail.xml").Incomplete, "1 file not run")
}

func TestPlaywright(t *testing.T) {
	const head = "const { test, expect } = require('@playwright/test');\n"
	p := newNodeProject(t, map[string]string{
		"playwright.config.js": "module.exports = { workers: 1, reporter: [['json', { outputFile: 'last.json' }]] };",
		"a.spec.js":            head + "test('a', ({}, info) => expect(info.repeatEachIndex + info.retry).toBe(1));",
		"b.spec.js":            head + "test('b', () => {});",
		"c.spec.js":            head + "test('c', () => {});",
	})
	playwright := func(name, args string) {
		p.run("node_modules/.bin/playwright", "test "+args)
		require.NoError(t, os.Rename(filepath.Join(p.dir, "last.json"), filepath.Join(p.dir, name)))
	}
	playwright("repeats.json", "a.spec --repeat-each=2")
	p.expect("repeats.json", "a:fail a:pass/sample")
	playwright("shard1.json", "--shard=1/3 --retries=1")
	p.expect("shard1.json", "a:fail+ a:pass")
	assert.Zero(t, p.read("shard*.json").ExpectedReports)
	playwright("shard3.json", "--shard=3/3")
	assert.Equal(t, 3, p.read("shard*.json").ExpectedReports)
}
