//go:build unix

package rerun

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// These tests have real frameworks show that a retry is the same experiment as the first run.

var oneRetry = Options{Stages: evidence.StageRetry, Retries: 1}

// runChosen is for commands that may need a template.
func runChosen(t *testing.T, dir string, args ...string) evidence.Run {
	runner, err := Choose(Template{Command: args})
	require.NoError(t, err)
	var log bytes.Buffer
	o := oneRetry
	o.Dir, o.Stdout, o.Stderr = dir, &log, &log
	result, err := Run(t.Context(), runner, o)
	require.NoError(t, err)
	t.Log(log.String())
	return result.Run
}

// assertSameOrder reads a log in which each of two runs has written the same number of words.
func assertSameOrder(t *testing.T, dir string) {
	ran := strings.Fields(read(t, dir, "order.log"))
	require.NotEmpty(t, ran)
	assert.Equal(t, ran[:len(ran)/2], ran[len(ran)/2:])
}

func TestGoRepeatsTheExperiment(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	const head = "import (\"os\"; \"testing\")\n"
	t.Run("with a cacheable neighbour in another package", func(t *testing.T) {
		t.Parallel()
		dir := folder(t, map[string]string{
			"go.mod":      "module m\ngo 1.26\n",
			"a/a_test.go": "package a\n" + head + `func TestA(t *testing.T) { os.Mkdir("../lock", 0o700) }`,
			"b/b_test.go": "package b\n" + head + `func TestB(t *testing.T) { if os.Remove("../lock") == nil { t.Fatal("locked") } }`,
		})
		run := runChosen(t, dir, "go", "test", "-vet=off", "-p=1", "./...")
		assert.Equal(t, "+TestA0 -TestB0 -TestB1", trace(run))
	})

	t.Run("with all its samples", func(t *testing.T) {
		t.Parallel()
		dir := goModule(t, "var warm bool\nfunc TestA(t *testing.T) { if !warm { warm = true; t.Fatal(1) } }")
		run := runChosen(t, dir, "go", "test", "-vet=off", "-count=2")
		assert.Equal(t, "-TestA0 +TestA0s -TestA1 +TestA1s", trace(run))
		assert.NotZero(t, exitCode(t, run))

		run = runChosen(t, goModule(t, "func TestA(t *testing.T) { if once() { t.Fatal(1) } }"), "go", "test", "-vet=off", "-count=2")
		assert.Equal(t, "-TestA0 +TestA0s +TestA1", trace(run))
		assert.Zero(t, exitCode(t, run))
	})

	t.Run("with the seed of a package that takes one as Ginkgo does", func(t *testing.T) {
		t.Parallel()
		dir := folder(t, map[string]string{
			"go.mod":       "module m\ngo 1.26\n",
			"dice/dice.go": `package dice; import ("flag"; "os"); var Seed = flag.Int("ginkgo.seed", os.Getpid(), "")`,
			"a/a_test.go":  "package a\n" + head + `func TestA(t *testing.T) { os.Getpid() }`,
			"b/b_test.go": `package b_test; import ("fmt"; "m/dice"; "os"; "testing")
func TestB(t *testing.T) { fmt.Println("Random Seed:", *dice.Seed); if os.Mkdir("once", 0o700) == nil { t.Fatal(1) } }`,
		})
		run, log := runIn(t, dir, oneRetry, "go", "test", "-v", "-p=1", "./...")
		assert.Equal(t, "+TestA0 -TestB0 +TestB1", trace(run))
		seeds := regexp.MustCompile(`Random Seed: \d+`).FindAllString(log, -1)
		require.Len(t, seeds, 2)
		assert.Equal(t, seeds[0], seeds[1])
	})

	t.Run("or runs nothing, if it may", func(t *testing.T) {
		t.Parallel()
		run, _ := runIn(t, goModule(t, "func TestA(t *testing.T) {}"), Options{AllowEmpty: true}, "go", "test", "-vet=off", "-run=^$")
		assert.Zero(t, exitCode(t, run), run.Incomplete)
	})
}

func TestPytestRepeatsTheExperiment(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	python := testenv.Variable(t, "FLAKEWARDEN_TEST_PYTHON", "a Python with the packages of .ci/setup.d/30-rerun.sh")
	shuffle := "PYTHONPATH=" + filepath.Join(python, "..", "..", "shuffle")
	// The last test to run fails, once.
	suite := func(values string) string {
		return `import os, pytest
@pytest.mark.parametrize("n", ` + values + `)
def test_a(n):
    with open("order.log", "a") as log: print(n, file=log)
    assert len(open("order.log").readlines()) != 12
`
	}
	wrapped := []string{"sh", "-c", `"$0" -m pytest --junitxml="$@"`, python, "{report}"}
	for name, c := range map[string]struct {
		values  string
		command []string
	}{
		"randomly":               {"range(12)", []string{shuffle, python, "-m", "pytest", "-q", "-p", "no:cacheprovider"}},
		"random-order, workers":  {"range(12)", []string{shuffle, python, "-m", "pytest", "-p", "no:randomly", "--random-order", "-n1"}},
		"hash seed":              {`set("abcdefghijkl")`, []string{python, "-m", "pytest"}},
		"failed first":           {"range(12)", []string{python, "-m", "pytest", "--ff"}},
		"template":               {`set("abcdefghijkl")`, []string{python, "-m", "pytest", "--junitxml={report}"}},
		"script, randomly":       {"range(12)", slices.Concat([]string{shuffle}, wrapped, []string{"-q"})},
		"script, last that fail": {"range(12)", slices.Concat(wrapped, []string{"--lf"})},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := folder(t, map[string]string{"test_it.py": suite(c.values)})
			run := runChosen(t, dir, c.command...)
			assertSameOrder(t, dir)
			assert.Zero(t, exitCode(t, run), run.RetryNote)
		})
	}

	t.Run("and sees a plugin fail the run", func(t *testing.T) {
		t.Parallel()
		dir := folder(t, map[string]string{
			"test_it.py":  "def test_a(): assert False\n",
			"conftest.py": "def pytest_collection_finish(session): session.testsfailed += 1\n",
		})
		assert.NotEmpty(t, runChosen(t, dir, python, "-m", "pytest").Incomplete)
	})

	t.Run("or runs nothing, if it may", func(t *testing.T) {
		t.Parallel()
		run, _ := runIn(t, t.TempDir(), Options{AllowEmpty: true}, python, "-m", "pytest")
		assert.Zero(t, exitCode(t, run), run.Incomplete)
	})
}

func nodeProject(t *testing.T, files map[string]string) string {
	if files["package.json"] == "" {
		files["package.json"] = "{}"
	}
	dir := folder(t, files)
	require.NoError(t, os.Symlink(testenv.NodeModules(t), filepath.Join(dir, "node_modules")))
	return dir
}

func TestNodeRepeatsTheExperiment(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	const (
		jest  = "node_modules/.bin/jest"
		flaky = "test('a', () => { expect(require('fs').mkdirSync('once', { recursive: true })).toBe(undefined) });\n"
		// The last of twelve tests fails, once.
		logged = `const fs = require('fs');
test.each([1, 2, 3, 4, 5, 6])('%d', (n) => {
  fs.appendFileSync('order.log', require('path').basename(__filename) + n + ' ');
  expect(fs.readFileSync('order.log', 'utf8').trim().split(' ').length).not.toBe(12);
});`
	)
	for name, c := range map[string]struct {
		settings string
		command  []string
	}{
		"jest's order":             {`{"jest": {"randomize": true, "cacheDirectory": ".cache"}}`, []string{jest, "-i"}},
		"jest's order in a script": {"{}", []string{"sh", "-c", jest + ` -i --json --outputFile="$0"`, "{report}"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// Jest starts with the larger file, and leaves a tie to chance.
			dir := nodeProject(t, map[string]string{"a.test.js": logged, "b.test.js": logged + "\n", "package.json": c.settings})
			run := runChosen(t, dir, c.command...)
			assertSameOrder(t, dir)
			assert.Zero(t, exitCode(t, run), run.RetryNote)
		})
	}

	t.Run("jest's reporters", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{
			"a.test.js": flaky,
			"gate.js":   "module.exports = class { getLastError() { return new Error('too slow') } };",
		})
		run := runChosen(t, dir, jest, "-i", "--reporters=./gate.js")
		assert.Equal(t, "-a0 +a1", trace(run))
		assert.Equal(t, 1, exitCode(t, run))
	})

	t.Run("jest's projects", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{
			"package.json": `{"jest":{"projects":[{"displayName":"a","globals":{"OK":false}},{"displayName":"b","globals":{"OK":true}}]}}`,
			"a.test.js":    "test('a', () => expect(OK).toBe(true))",
		})
		assert.Equal(t, 1, exitCode(t, runChosen(t, dir, jest, "-i")), "it always fails in one, which is no flake")
	})

	t.Run("playwright's reporters", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{
			"a.spec.js": "const { test, expect } = require('@playwright/test');\n" + flaky,
			"gate.js":   "module.exports = class { onEnd() { return { status: 'failed' } } };",
		})
		run := runChosen(t, dir, "node_modules/.bin/playwright", "test", "--reporter=./gate.js")
		assert.Equal(t, "-a0 +a1", trace(run))
		assert.Equal(t, 1, exitCode(t, run))
	})

	t.Run("playwright's missing snapshot", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{
			"a.spec.js": "const { test, expect } = require('@playwright/test');\ntest('a', () => { expect('4').toMatchSnapshot('sum.txt') });",
		})
		run := runChosen(t, dir, "node_modules/.bin/playwright", "test")
		assert.Equal(t, "-a0 +a1a", trace(run))
		assert.Contains(t, run.RetryNote, "a.spec.js-snapshots/sum")
	})
}

func TestJestCodeThatOutlivesItsTestsFailsTheRun(t *testing.T) {
	const log = "  ●  Cannot log after tests are done. Did you forget to wait for something async in your test?"
	assert.NotEmpty(t, jestFault(Output{Status: 1, Log: log}))
	assert.Empty(t, jestFault(Output{Status: 0, Log: log}))
}

func TestMavenRepeatsTheExperiment(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	repository := testenv.Variable(t, "FLAKEWARDEN_TEST_MAVEN_REPOSITORY", "a Maven repository with what the lab's pom.xml uses")
	mvn := []string{"MAVEN_OPTS=-XX:TieredStopAtLevel=1", testenv.Program(t, "mvn"), "-B", "-o", "-Dmaven.repo.local=" + repository}
	source := `import java.nio.file.*; import org.junit.jupiter.api.*;
@TestMethodOrder(MethodOrderer.Random.class) abstract class Base {
  void log(String name) throws Exception {
    Path log = Path.of("order.log");
    Files.writeString(log, getClass().getName() + name + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
    assert Files.readAllLines(log).size() != 12;
  }
  @Test void a() throws Exception { log("a"); }
  @Test void b() throws Exception { log("b"); }
  @Test void c() throws Exception { log("c"); }
}
class ATest extends Base {} class BTest extends Base {} class CTest extends Base {} class DTest extends Base {}`
	dir := folder(t, map[string]string{"pom.xml": read(t, "../eval/lab/testdata/pom.xml"), "src/test/java/Base.java": source})
	run := runChosen(t, dir, append(mvn, "-Dsurefire.runOrder=random", "test")...)
	assertSameOrder(t, dir)
	assert.Zero(t, exitCode(t, run), run.RetryNote)
}

func TestAnOldSurefireCannotRepeatARandomOrder(t *testing.T) {
	for version, want := range map[string]bool{"2.22.2": true, "3.0.0-M5": true, "3.5.2": false} {
		pom := "<artifactId>maven-surefire-plugin</artifactId> <version>" + version + "</version> <runOrder>random</runOrder>"
		job := Job{Dir: folder(t, map[string]string{"module/pom.xml": pom})}
		assert.Equal(t, want, maven{}.shufflesWithoutSeed(job, Output{}), version)
	}
}

func TestAnotherSeedIsNoRetry(t *testing.T) {
	const report = `echo "<testsuite><testcase classname='p' name='a'>$(mkdir once && echo '<failure/>')</testcase></testsuite>" >"$0"`
	for announcement, want := range map[string]string{
		"Random Seed: $$":                 "-a0 +a1a",
		"Random Seed: 7":                  "-a0 +a1",
		"Run options: --seed ${SEED:-$$}": "-a0 +a1",
	} {
		run := runChosen(t, t.TempDir(), "SEED=", "sh", "-c", "echo "+announcement+"; "+report, "{report}")
		assert.Equal(t, want, trace(run), announcement)
		assert.Equal(t, strings.HasSuffix(want, "1a"), regexp.MustCompile(`with seed \d+ and then`).MatchString(run.RetryNote))
	}
}
