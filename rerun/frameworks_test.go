//go:build unix

package rerun

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

func folder(t *testing.T, files map[string]string) string {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, files)
	return dir
}

func runIn(t *testing.T, dir string, o Options, args ...string) (evidence.Run, string) {
	runner, err := New(args)
	require.NoError(t, err)
	var log bytes.Buffer
	o.Dir, o.Stdout, o.Stderr = dir, &log, &log
	result, err := Run(t.Context(), runner, o)
	require.NoError(t, err)
	t.Log(log.String())
	return result.Run, log.String()
}

func read(t *testing.T, path ...string) string {
	data, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(data)
}

func goModule(t *testing.T, tests string) string {
	return folder(t, map[string]string{
		"go.mod":    "module m\ngo 1.26\n",
		"m.go":      "package m\nimport \"os\"\nfunc once() bool { return os.Mkdir(\"once\", 0o700) == nil }\nfunc Late() { println() }\n",
		"m_test.go": "package m\nimport (\"os\"; \"testing\"; \"time\")\nvar _, _ = os.Exit, time.Now\n" + tests,
	})
}

func TestGo(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	const flaky = "func TestA(t *testing.T) { if once() { t.Fatal(1) } }\n"
	for name, c := range map[string]struct {
		tests, flag, want string
		exit              int
	}{
		"fail-fast":          {flaky + "func TestB(t *testing.T) {}", "-failfast", "-TestA0 +TestA1 +TestB1", 0},
		"steady panic":       {"func TestA(t *testing.T) { panic(1) }\nfunc TestB(t *testing.T) {}", "-v", "-TestA0 -TestA1 +TestB1", 1},
		"panic beside pause": {"func TestB(t *testing.T) { t.Parallel() }\nfunc TestA(t *testing.T) { panic(1) }", "-v", "-TestA0 -TestA1 +TestB1", 1},
		"exit beside pause":  {"func TestB(t *testing.T) { t.Parallel() }\nfunc TestA(t *testing.T) { if once() { os.Exit(1) } }", "-v", "-TestA0 +TestA1 +TestB1", 0},
		"subtest":            {`func TestA(t *testing.T) { t.Run("b(", func(t *testing.T) { if once() { t.Fatal(1) } }) }`, "-short", "-TestA/b(0 -TestA0 +TestA/b(1 +TestA1", 0},
		"race outside tests": {"func TestMain(m *testing.M) { println(\"==================\\nWARNING: DATA RACE\"); m.Run() }\n" + flaky, "-short", "-TestA0 +TestA1", 1},
		"build failure":      {"func TestA(t *testing.T) { missing() }", "-short", "-0", 1},
		"exit after tests":   {"func TestMain(m *testing.M) { m.Run(); if once() { os.Exit(1) } }\nfunc TestA(t *testing.T) {}", "-short", "+TestA0 -0", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, _ := runIn(t, goModule(t, c.tests), Options{Stages: 1, Retries: 1}, "go", "test", "-vet=off", c.flag, "./...")
			assert.Equal(t, c.want, trace(run))
			assert.Equal(t, c.exit, exitCode(t, run))
			assert.Equal(t, c.exit == 1 && name != "steady panic", run.Incomplete != "", run.Incomplete)
		})
	}

	t.Run("keeps coverage", func(t *testing.T) {
		t.Parallel()
		dir := goModule(t, "func TestA(t *testing.T) { if once() { t.Fatal(1) }; Late() }")
		run, _ := runIn(t, dir, Options{}, "go", "test", "-coverprofile=c.out")
		assert.Equal(t, "-TestA0 +TestA1", trace(run))
		assert.Regexp(t, `m.go:4\S+ 1 0\n`, read(t, dir, "c.out"))
	})

	t.Run("moves the clock of a toolchain in the module cache", func(t *testing.T) {
		t.Parallel()
		root, err := exec.Command("go", "env", "GOROOT").Output()
		require.NoError(t, err)
		dir := goModule(t, fmt.Sprintf("func TestA(t *testing.T) { if time.Now().Unix() < %d { t.Fatal(1) } }", time.Now().Add(24*time.Hour).Unix()))
		run, _ := runIn(t, dir, Options{Retries: 1}, "GOMODCACHE="+filepath.Dir(strings.TrimSpace(string(root))), "go", "test", "-vet=off")
		assert.Equal(t, "-TestA0 -TestA1 +TestA2", trace(run))
	})

	t.Run("uses the cache at first", func(t *testing.T) {
		t.Parallel()
		dir := goModule(t, "func TestA(t *testing.T) {}")
		runIn(t, dir, Options{}, "go", "test", "./...")
		_, log := runIn(t, dir, Options{}, "go", "test", "./...")
		assert.Equal(t, "ok  \tm\t(cached)\n", log)
	})

	t.Run("prints as go test does", func(t *testing.T) {
		t.Parallel()
		dir := goModule(t, `func TestA(t *testing.T) { t.Log("quiet") }
func TestB(t *testing.T) { t.Log("b"); t.Run("c", func(t *testing.T) { t.Error("c") }); t.Run("d", func(t *testing.T) {}) }
func TestE(t *testing.T) { t.Error("e") }`)
		_, log := runIn(t, dir, Options{MaxFailures: 1}, "go", "test", "./...")
		bare := exec.Command("go", "test", "./...")
		bare.Dir = dir
		want, _ := bare.Output()
		seconds := regexp.MustCompile(`\d+\.\d+s`)
		assert.Equal(t, seconds.ReplaceAllString(string(want), ""), seconds.ReplaceAllString(log, ""))
	})
}

func TestPytest(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	python := testenv.Variable(t, "FLAKEWARDEN_TEST_PYTHON", "a Python with the packages of .ci/setup.d/30-rerun.sh")
	const head = "import os\ndef once():\n    first = not os.path.exists('once')\n    open('once', 'w').close()\n    return first\n"
	const flaky, steady = "def test_a(): assert not once()\n", "def test_b(): pass\n"
	for name, c := range map[string]struct {
		tests, flags, want string
		exit               int
	}{
		"fail-fast":        {flaky + steady, "-x", "-test_a0 +test_a1 +test_b1", 0},
		"own retries":      {flaky, "--reruns=1", "-test_a0 +test_a0", 0},
		"workers":          {flaky + steady, "-n1", "-test_a0 +test_b0 +test_a1", 0},
		"steady crash":     {"def test_a(): os._exit(9)\n" + steady, "", "-test_a0 -test_a1 +test_b1", 1},
		"subtests":         {"def test_a(subtests):\n    with subtests.test(): assert False\n", "", "-test_a0 -test_a1", 1},
		"shared fixture":   {"import pytest\n@pytest.fixture(scope='module', autouse=True)\ndef db(): assert not once()\ndef test_a(): pass\n" + steady, "", "-0 -0 +test_a1 +test_b1 +1", 0},
		"shared tear-down": {"import pytest\n@pytest.fixture(scope='module', autouse=True)\ndef db():\n    yield\n    assert not once()\n" + steady, "", "-test_b0 +test_b1", 0},
		"not collected":    {"import missing\n", "", "-0", 1},
		"coverage gate":    {flaky + "def unused():\n    pass\n", "--cov=. --cov-fail-under=100", "-test_a0 +test_a1", 1},
		"another's mess":   {"def test_a(): assert 'MESS' not in os.environ\n", "z_mess.py test_it.py", "+test_mess0 -test_a0 -test_a1", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := folder(t, map[string]string{"test_it.py": head + c.tests, "z_mess.py": "import os\ndef test_mess(): os.environ['MESS'] = '1'\n"})
			run, _ := runIn(t, dir, Options{Stages: 1, Retries: 1}, append([]string{python, "-m", "pytest"}, strings.Fields(c.flags)...)...)
			assert.Equal(t, c.want, trace(run))
			assert.Equal(t, c.exit, exitCode(t, run), run.Incomplete)
		})
	}

	t.Run("split", func(t *testing.T) {
		t.Parallel()
		files := map[string]string{
			"test_a.py": "def test_1(): pass\ndef test_2(): pass\n", "test_b.py": steady, "test_c.py": head + flaky,
			".test_durations": `{"test_a.py::test_1": 1, "test_a.py::test_2": 1, "test_b.py::test_b": 1, "test_c.py::test_a": 1}`,
		}
		args := []string{python, "-m", "pytest", "--splits=2", "--group=2"}
		run, log := runIn(t, folder(t, files), Options{}, append(args, "--store-durations")...)
		assert.Equal(t, "+test_b0 -test_a0 +test_a1", trace(run))
		assert.Equal(t, 0, exitCode(t, run), "the new durations do not move tests out of the group")
		assert.Equal(t, 1, strings.Count(log, "Stored test durations"))

		p := newProject(t, folder(t, files), args...)
		assert.Equal(t, ".", p.run("test_b", experiment.Condition{}), "in an experiment")
		for _, scope := range []Scope{Suites, Alone} {
			job := Job{Stage: evidence.StageRetry, Scope: scope, Tests: run.Results[:1], first: p.bench.whole}
			out, err := p.bench.execute(t.Context(), job)
			require.NoError(t, err)
			assert.Equal(t, "+test_b1", trace(out.Run))
		}
	})

	t.Run("isolated", func(t *testing.T) {
		t.Parallel()
		const isolated = "import sys\ndef test_b(): assert sys.flags.isolated and os.getcwd() not in sys.path\n"
		for _, start := range []string{"-bIm pytest", "-I " + filepath.Dir(python) + "/pytest", "-W ignore -I -m coverage run " + filepath.Dir(python) + "/pytest"} {
			dir := folder(t, map[string]string{"tests/test_it.py": head + flaky + isolated})
			run, _ := runIn(t, dir, Options{}, append([]string{python}, strings.Fields(start)...)...)
			assert.Equal(t, "-test_a0 +test_b0 +test_a1", trace(run), start)
		}
	})

	t.Run("keeps reports", func(t *testing.T) {
		t.Parallel()
		dir := folder(t, map[string]string{"test_it.py": head + "def test_a():\n    assert not once()\n    print()\n", "pytest.ini": "[pytest]\naddopts = --junitxml=r.xml --cov=. --cov-report=xml:c.xml\n"})
		run, _ := runIn(t, dir, Options{}, python, "-m", "pytest")
		assert.Equal(t, "-test_a0 +test_a1", trace(run))
		assert.Contains(t, read(t, dir, "r.xml"), `<testcase classname="`+run.Results[0].Suite+`" name="test_a"`)
		assert.Contains(t, read(t, dir, "r.xml"), "<failure")
		assert.Contains(t, read(t, dir, "c.xml"), `hits="0"`)
	})
}

func TestNode(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	const flaky = "test('a', () => { expect(require('fs').mkdirSync('once', { recursive: true })).toBe(undefined) });\n"

	t.Run("jest", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{"a.test.js": flaky, "b.test.js": "test('b', () => {});"})
		run, _ := runIn(t, dir, Options{}, "node_modules/.bin/jest", "-i", "--bail", "--json", "--outputFile", "r.json")
		assert.ElementsMatch(t, []string{"-a0", "+b0", "+a1"}, strings.Fields(trace(run)))
		assert.Equal(t, 0, exitCode(t, run), run.Incomplete)
		assert.Contains(t, read(t, dir, "r.json"), `"status":"failed"`)
	})

	t.Run("jest's own retries", func(t *testing.T) {
		t.Parallel()
		run, _ := runIn(t, nodeProject(t, map[string]string{"a.test.js": "jest.retryTimes(1);" + flaky}), Options{}, "node_modules/.bin/jest", "-i")
		assert.Equal(t, "-a0 +a0", trace(run))
	})

	t.Run("jest's beforeAll", func(t *testing.T) {
		t.Parallel()
		source := strings.Replace(flaky, "test('a', ", "beforeAll(", 1) + "test('a', () => {}); test('b', () => {});"
		run, _ := runIn(t, nodeProject(t, map[string]string{"a.test.js": source}), Options{}, "node_modules/.bin/jest", "-i")
		assert.Equal(t, "-0 -0 +a1 +b1 +1", trace(run))
		assert.Equal(t, 0, exitCode(t, run), run.Incomplete)
	})

	t.Run("playwright", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{
			"a.spec.js":            "const { test, expect } = require('@playwright/test');\n" + flaky + "test('b', () => {});",
			"playwright.config.js": "module.exports = { reporter: [['json', { outputFile: 'r.json' }]] };",
		})
		run, _ := runIn(t, dir, Options{}, "node_modules/.bin/playwright", "test", "-x")
		assert.Equal(t, "-a0 ~b0 +a1 +b1", trace(run))
		assert.Equal(t, 0, exitCode(t, run), run.Incomplete)
		assert.Contains(t, read(t, dir, "r.json"), `"status": "failed"`)
	})
}

func TestMaven(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	repository := testenv.Variable(t, "FLAKEWARDEN_TEST_MAVEN_REPOSITORY", "a Maven repository with what the lab's pom.xml uses")
	pom := read(t, "../eval/lab/testdata/pom.xml")
	module := func(name string) string { return strings.Replace(pom, "<artifactId>lab<", "<artifactId>"+name+"<", 1) }
	dir := folder(t, map[string]string{
		"pom.xml":   strings.Replace(pom, "<properties>", "<packaging>pom</packaging><modules><module>a</module><module>b</module></modules><properties>", 1),
		"a/pom.xml": module("a"), "b/pom.xml": module("b"),
		"a/src/test/java/ATest.java": `class ATest { @org.junit.jupiter.api.Test void a() { assert !new java.io.File("once").mkdir(); } }`,
		"b/src/test/java/BTest.java": `class BTest { @org.junit.jupiter.api.Test void b() {} }`,
	})
	run, _ := runIn(t, dir, Options{Budget: time.Hour}, "MAVEN_OPTS=-XX:TieredStopAtLevel=1", testenv.Program(t, "mvn"), "-B", "-o", "-Dmaven.repo.local="+repository, "test")
	assert.Equal(t, "-a0 +a1 +b1", trace(run), "the module that Maven skipped is run")
	assert.Equal(t, 0, exitCode(t, run), run.Incomplete)
	assert.Contains(t, read(t, dir, "a/target/surefire-reports/TEST-ATest.xml"), "<failure")
}

func TestMavenNamesTheClassThatCrashed(t *testing.T) {
	const died = "[ERROR] The forked VM terminated without properly saying goodbye.\n"
	for log, want := range map[string]string{
		died + "[ERROR] Crashed tests:\n[ERROR] shop.CartTest\n" + died: "a JVM that ran shop.CartTest crashed",
		died: "a JVM that ran tests crashed",
	} {
		r := maven{}.Read(t.Context(), Job{}, Output{Status: 1, Log: log})
		assert.Contains(t, r.Run.Incomplete, want)
	}
}
