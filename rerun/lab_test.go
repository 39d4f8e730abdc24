//go:build unix

package rerun

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

var leapDay = time.Date(2024, 2, 29, 12, 0, 0, 0, time.UTC)

// project is a real suite that has run once, for putting its tests under conditions.
type project struct {
	*testing.T
	bench *bench
}

func newProject(t *testing.T, dir string, args ...string) project {
	runner, err := New(args)
	require.NoError(t, err)
	x, err := newExecutor(runner, Options{Dir: dir})
	require.NoError(t, err)
	whole, err := x.runWhole(t.Context())
	require.NoError(t, err)
	return project{t, newBench(x, whole, evidence.Test{})}
}

func (p project) tests(names ...string) (tests []evidence.Test) {
	for _, name := range names {
		test, err := p.bench.whole.find(name)
		require.NoError(p, err)
		tests = append(tests, test)
	}
	return tests
}

// run returns an F or a dot for each attempt.
func (p project) run(name string, c experiment.Condition) (marks string) {
	b := p.bench.of(p.tests(name)[0])
	out, err := b.runUnder(p.Context(), c)
	require.NoError(p, err)
	require.True(p, b.sampleOf(out).Ran(), out.log)
	for _, failed := range b.sampleOf(out).Failed {
		marks += map[bool]string{true: "F", false: "."}[failed]
	}
	return marks
}

// fails checks the attempts under a condition, and that its line fails the test in a shell.
func (p project) fails(name, want string, c experiment.Condition) {
	assert.Equal(p, want, p.run(name, c), "%s %s", name, c)
	r, err := p.bench.of(p.tests(name)[0]).recipe(p.Context(), c, lineDir)
	require.NoError(p, err)
	r.setClock(c.At)
	shell := exec.CommandContext(p.Context(), "sh", "-c", r.line(c.Processes))
	shell.Dir, shell.Env = p.bench.Dir, append(shell.Environ(), "TMPDIR="+p.TempDir())
	said, err := shell.CombinedOutput()
	assert.Error(p, err, r.line(0))
	assert.Contains(p, string(said), "planted", r.line(0))
}

// follows checks that a source decides the test, and returns a seed that fails it.
func (p project) follows(name string, source evidence.Cause) int {
	sweep := p.run(name, experiment.Condition{Pin: source, Seed: 1, Times: 40})
	assert.Contains(p, sweep, ".")
	require.Contains(p, sweep[1:], "F")
	assert.Equal(p, sweep[11:], p.run(name, experiment.Condition{Pin: source, Seed: 11, Times: 30})[1:], source)
	return 2 + strings.Index(sweep[1:], "F")
}

// leads returns the other tests that fail when this one runs before them all.
func (p project) leads(name string) (broken []string) {
	b := p.bench.of(p.tests(name)[0])
	sample, err := b.Run(p.Context(), experiment.Condition{With: b.subject(leapDay).Others, Leads: true})
	require.NoError(p, err)
	for _, r := range sample.Others {
		broken = append(broken, r.Name)
	}
	return broken
}

func TestGoUnderConditions(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	p := newProject(t, folder(t, map[string]string{"go.mod": "module m\ngo 1.26\n", "m_test.go": `package m
import (crypto "crypto/rand"; "math/rand"; v2 "math/rand/v2"; "os"; "runtime"; "testing"; "time")
var dirty, ran, inner bool
var seeded = rand.New(rand.NewSource(time.Now().UnixNano()))
func check(t *testing.T, bad bool) { if bad { t.Error("planted") } }
func TestVictim(t *testing.T) { check(t, dirty) }
func TestPolluter(t *testing.T) { dirty = true }
func TestTable(t *testing.T) {
	t.Run("it's $one", func(t *testing.T) { inner = true })
	t.Run("two (2)", func(t *testing.T) { check(t, inner) })
}
func TestTwice(t *testing.T) { check(t, ran); ran = true }
func TestZone(t *testing.T) { check(t, os.Getenv("TZ") == "Asia/Tokyo") }
func TestDate(t *testing.T) { check(t, time.Now().UTC().Format(time.DateOnly) == "2024-02-29") }
func TestCPUs(t *testing.T) { check(t, runtime.NumCPU() == 1) }
func TestInstant(t *testing.T) { check(t, time.Now().Second()%2 == 0) }
func TestRandom(t *testing.T) {
	var b [1]byte
	crypto.Read(b[:])
	check(t, (rand.Intn(2)+v2.IntN(2)+seeded.Intn(2)+int(b[0]))%2 == 0)
}
func TestMap(t *testing.T) {
	m := map[int]bool{}
	for i := range 30 { m[i] = true }
	for k := range m { check(t, k%2 == 0); break }
}`}), "go", "test", "-vet=off", "-shuffle=7", "./...")

	assert.Equal(t, ".", p.run("TestVictim", experiment.Condition{}))
	p.fails("TestVictim", "F", experiment.Condition{With: p.tests("TestPolluter", "TestZone", "TestDate")})
	assert.Contains(t, p.leads("TestPolluter"), "TestVictim")
	assert.Equal(t, ".", p.run("TestTable/two_(2)", experiment.Condition{}))
	p.fails("TestTable/two_(2)", "F", experiment.Condition{With: p.tests("TestTable/it's_$one")})
	p.fails("TestTwice", ".FF", experiment.Condition{Times: 3})
	p.fails("TestZone", "F", experiment.Condition{Zone: "Asia/Tokyo", Processes: 2})
	p.fails("TestDate", "F", experiment.Condition{At: leapDay})
	p.follows("TestRandom", evidence.Random)
	p.follows("TestMap", evidence.Unordered)
	p.follows("TestInstant", evidence.Clock)
	testenv.Program(t, "taskset")
	p.fails("TestCPUs", "F", experiment.Condition{OneCPU: true, Busy: true})
}

func python(t *testing.T) string {
	return testenv.Variable(t, "FLAKEWARDEN_TEST_PYTHON", "a Python with the packages of .ci/setup.d/30-rerun.sh")
}

func TestPytestUnderConditions(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	files := map[string]string{"pytest.ini": "", "tests/test_z.py": "import os\ndef test_polluter(): os.environ['DIRTY'] = '1'\n", "tests/test_a.py": `
import datetime, os, random, unittest, pytest
ran = []
@pytest.fixture
def fresh(): return []
@pytest.mark.parametrize("case", ["it's $one"])
def test_victim(case): assert "DIRTY" not in os.environ, "planted"
class TestSound:
    def test_sound(self, fresh):
        assert not fresh and not vars(self)
        fresh.append(1); self.used = True
class Twice(unittest.TestCase):
    def test_twice(self):
        ran.append(1)
        assert len(ran) == 1, "planted"
def test_random(): assert random.random() < 0.5, "planted"
def test_set(): assert hash("a") % 2, "planted"
def test_date(): assert str(datetime.date.today()) != "2024-02-29", "planted"
`}
	p := newProject(t, filepath.Join(folder(t, files), "tests"), python(t), "-m", "pytest", "-q", ".")
	assert.Equal(t, ".", p.run("test_victim", experiment.Condition{}))
	p.fails("test_victim", "F", experiment.Condition{With: p.tests("test_z.py::test_polluter")})
	assert.Contains(t, p.leads("test_polluter"), "test_victim[it's $one]")
	assert.Equal(t, "...", p.run("test_sound", experiment.Condition{Times: 3}), "each repeat has its own fixtures and instance")
	p.fails("Twice::test_twice", ".F", experiment.Condition{Times: 2})
	p.fails("test_random", "F", experiment.Condition{Pin: evidence.Random, Seed: p.follows("test_random", evidence.Random)})
	var bySeed string
	for seed := 1; !strings.Contains(bySeed, "F"); seed++ {
		bySeed += p.run("test_set", experiment.Condition{Pin: evidence.Unordered, Seed: seed})
	}
	p.fails("test_set", "F", experiment.Condition{Pin: evidence.Unordered, Seed: len(bySeed)})
	testenv.Program(t, "faketime")
	p.fails("test_date", "F", experiment.Condition{At: leapDay})

	shuffling := "PYTHONPATH=" + filepath.Join(python(t), "../../shuffle")
	for _, flags := range []string{"-p no:random_order -n2", "-p no:randomly --random-order"} {
		p = newProject(t, folder(t, files), append([]string{shuffling, python(t), "-m", "pytest"}, strings.Fields(flags)...)...)
		assert.Regexp(t, `^\d+$`, p.bench.whole.shuffle)
		order := experiment.Condition{With: p.tests("test_date", "test_sound", "test_polluter")}
		out, err := p.bench.of(p.tests("test_victim")[0]).runUnder(t.Context(), order)
		require.NoError(t, err)
		assert.Equal(t, "+test_date1 +test_sound1 +test_polluter1 -test_victim[it's $one]1", trace(out.Run), flags)
	}
}

func TestJestAndVitestUnderConditions(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	const tests = `const check = bad => { if (bad || !globalThis.setUp) throw new Error("planted") }
let dirty, runs = 0
describe("a block", () => { test("it's a $victim (1)", () => check(dirty)) })
test("polluter", () => { dirty = true })
test("twice", () => check(runs++))
test("random", () => check(Math.random() < 0.5))
test("date", () => check(new Date().toISOString().startsWith("2024-02-29")))
test("reads", () => check(require("fs").existsSync("left") && !require("fs").rmSync("left")))`
	for framework, command := range map[string][]string{
		"jest": {"node_modules/.bin/jest", "--randomize"}, "vitest": {"node_modules/.bin/vitest", "run", "--sequence.shuffle"},
	} {
		t.Run(framework, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, nodeProject(t, map[string]string{
				"a.test.js": tests, "z.test.js": `test("writes", () => require("fs").writeFileSync("left", ""))`,
				"own.js":            "globalThis.setUp = true",
				"package.json":      `{"jest": {"setupFilesAfterEnv": ["./own.js"]}}`,
				"vitest.config.mjs": `export default { test: { globals: true, setupFiles: ["./own.js"] } }`,
			}), command...)
			assert.NotEmpty(t, p.bench.whole.shuffle)
			p.fails("it's a $victim (1)", "F", experiment.Condition{With: p.tests("polluter")})
			assert.Equal(t, ".", p.run("it's a $victim (1)", experiment.Condition{With: p.tests("twice")}))
			assert.True(t, slices.ContainsFunc(p.leads("polluter"), func(name string) bool { return strings.Contains(name, "victim") }))
			p.run("reads", experiment.Condition{})
			assert.Equal(t, "F", p.run("reads", experiment.Condition{With: p.tests("writes")}))
			p.fails("twice", ".FF", experiment.Condition{Times: 3})
			p.fails("random", "F", experiment.Condition{Pin: evidence.Random, Seed: p.follows("random", evidence.Random)})
			assert.Equal(t, "F", p.run("date", experiment.Condition{At: leapDay}))
		})
	}
}

func TestMavenUnderConditions(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	repository := testenv.Variable(t, "FLAKEWARDEN_TEST_MAVEN_REPOSITORY", "a Maven repository with what the lab's pom.xml uses")
	open := func(t *testing.T, pom, annotation string) project {
		test := "@" + annotation + " public void "
		return newProject(t, folder(t, map[string]string{
			"pom.xml": read(t, pom),
			"src/test/java/ATest.java": `public class ATest { static boolean dirty; ` +
				test + `a() { assert !dirty : "planted"; } ` + test + `b() { dirty = true; } }`,
			"src/test/java/ZTest.java": `public class ZTest { ` + test + `z() { ATest.dirty = true; } }`,
		}), "MAVEN_OPTS=-XX:TieredStopAtLevel=1", testenv.Program(t, "mvn"), "-B", "-o", "-Dmaven.repo.local="+repository, "test")
	}
	t.Run("JUnit 4", func(t *testing.T) {
		p := open(t, "testdata/junit4.xml", "org.junit.Test")
		assert.Equal(t, ".", p.run("a", experiment.Condition{With: p.tests("b"), Plain: true}))
		p.fails("ATest#a", "F", experiment.Condition{With: p.tests("b")})
	})
	t.Run("JUnit 5", func(t *testing.T) {
		p := open(t, "../eval/lab/testdata/pom.xml", "org.junit.jupiter.api.Test")
		assert.Equal(t, "F", p.run("a", experiment.Condition{With: p.tests("z")}))
		forward, backward := experiment.Condition{With: p.tests("b")}, experiment.Condition{With: p.tests("b"), Shuffle: 1}
		assert.Contains(t, []string{".F", "F."}, p.run("a", forward)+p.run("a", backward))
	})
}

func TestALineTurnsFlaketestOff(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	const uses = "package with\nimport _ \"github.com/flakewarden/flakewarden/rerun/flaketest\"\n"
	dir := folder(t, map[string]string{"with/a_test.go": uses, "bare/a_test.go": "package bare\n"})
	testenv.Module(t, dir, "shop")
	runner, err := New([]string{"go", "test", "./..."})
	require.NoError(t, err)
	x, err := newExecutor(runner, Options{Dir: dir})
	require.NoError(t, err)
	for pkg, want := range map[string]string{"shop/with": "FLAKEWARDEN_FLAKETEST=off go test", "shop/bare": "go test"} {
		b := newBench(x, &outcome{}, evidence.Test{Suite: pkg, Name: "TestA"})
		r, err := b.recipe(t.Context(), experiment.Condition{}, lineDir)
		require.NoError(t, err)
		assert.True(t, strings.HasPrefix(r.line(1), want), r.line(1))
	}
}
