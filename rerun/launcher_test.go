//go:build unix

package rerun

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// Each of these tests fails while the folder $COINS has a file of its name, which it removes unless that says "always".
const (
	coinGo = `package shop

import ("os"; "testing")

func TestSaves(t *testing.T) {
	coin := os.Getenv("COINS") + "/saves"
	if said, err := os.ReadFile(coin); err == nil {
		if string(said) != "always" { os.Remove(coin) }
		t.Fatal("QueueError: no reply came")
	}
}
`
	coinJS = `const fs = require("fs");
test("saves", () => {
  const coin = process.env.COINS + "/saves";
  if (!fs.existsSync(coin)) return;
  if (fs.readFileSync(coin, "utf8") !== "always") fs.rmSync(coin);
  throw new Error("no reply came");
});
`
	coinPython = `import os, pathlib

def test_saves():
    assert "flakewarden-launch" not in str(os.environ)
    coin = pathlib.Path(os.environ["COINS"], os.environ.get("COIN", "saves"))
    if coin.exists():
        if coin.read_text() != "always":
            coin.unlink()
        raise TimeoutError("no reply came")
`
)

// repository is one whose tests a launcher starts.
type repository struct {
	*testing.T
	dir, coins string
	engine     *flakewarden.Engine
	output     bytes.Buffer
}

func newRepository(t *testing.T, files map[string]string) *repository {
	testenv.SkipIfShort(t)
	r := gittest.New(t)
	r.Write(map[string]string{".gitignore": "node_modules\n.tox\n.venv\n__pycache__\ntarget\n"})
	r.Commit("a@example.com", "Start", files)
	engine, err := flakewarden.New()
	require.NoError(t, err)
	return &repository{T: t, dir: r.Dir, coins: t.TempDir(), engine: engine}
}

func (p *repository) harness(coins map[string]string, command ...string) Harness {
	for _, old := range []string{"saves", "steps", "old", "new"} {
		_ = os.Remove(filepath.Join(p.coins, old))
	}
	testenv.WriteFiles(p, p.coins, coins)
	runner, err := Choose(Template{Command: append([]string{"COINS=" + p.coins}, command...)})
	require.NoError(p, err)
	require.IsType(p, launcherCommand{}, runner)
	p.output.Reset()
	options := Options{Dir: p.dir, Stages: evidence.StageRetry, Stdout: &p.output, Stderr: &p.output}
	return Harness{Engine: p.engine, Runner: runner, Options: options}
}

// run has the test fail "once" or "always", or pass, and returns the assessment.
func (p *repository) run(fails string, command ...string) *flakewarden.Assessment {
	p.Helper()
	coins := map[string]string{}
	if fails != "" {
		coins["saves"] = fails
	}
	return p.triage(p.harness(coins, command...))
}

func (p *repository) triage(h Harness) *flakewarden.Assessment {
	p.Helper()
	run, err := h.Gather(p.Context())
	require.NoError(p, err, p.output.String())
	a, err := p.engine.Triage(p.Context(), run)
	require.NoError(p, err)
	return a
}

// steps returns what the command's other steps have noted.
func (p *repository) steps() []string {
	noted, _ := os.ReadFile(filepath.Join(p.coins, "steps"))
	return strings.Fields(string(noted))
}

// savesAFlake checks that a flake is green, and returns its verdict.
func (p *repository) savesAFlake(command ...string) evidence.Verdict {
	p.Helper()
	a := p.run("once", command...)
	require.Equal(p, flakewarden.Green, a.Status, "%s\n%+v\n%s", command, a, p.output.String())
	require.Len(p, a.Verdicts, 1)
	assert.Equal(p, evidence.Flaky, a.Verdicts[0].Label)
	return a.Verdicts[0]
}

const makefile = `GO = go
all: lint test deploy
lint deploy:
	echo $@ >>$(COINS)/steps
	test "$(BROKEN)" != $@
	$(GO) version
test:
	$(GO) test -vet=off -count=1 ./...
kept:
	go test -vet=off -count=1 -v ./... | tee results.txt
forgiven:
	-go test -vet=off -count=1 ./...
twice:
	-go test -vet=off -count=1 ./...
	echo once >$(COINS)/saves
	go test -vet=off -count=1 -short ./...
`

func TestBehindMake(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "make")
	p := newRepository(t, map[string]string{"go.mod": "module shop\n", "a_test.go": coinGo, "Makefile": makefile})

	assert.Equal(t, flakewarden.Green, p.run("", "make").Status)
	assert.Equal(t, evidence.Test{Suite: "shop", Name: "TestSaves"}, p.savesAFlake("make").Test())
	assert.Equal(t, []string{"lint", "deploy"}, p.steps(), "each other step is run once")

	assert.NotEqual(t, flakewarden.Green, p.run("always", "make").Status)
	assert.Equal(t, []string{"lint"}, p.steps(), "nothing follows a failure that blocks")
	assert.NotEqual(t, flakewarden.Green, p.run("always", "make", "forgiven").Status)

	for _, step := range []string{"lint", "deploy"} {
		a := p.run("once", "make", "BROKEN="+step)
		assert.Equal(t, flakewarden.Red, a.Status, step)
		assert.Contains(t, a.Incomplete, "make exited with status 2")
		assert.False(t, slices.ContainsFunc(a.Verdicts, func(v evidence.Verdict) bool { return v.Label == evidence.RealDefect }))
	}

	p.savesAFlake("make", "kept")
	assert.Equal(t, 1, strings.Count(read(t, p.dir, "results.txt"), "=== RUN"), "the command reads one run")
	require.NoError(t, os.Remove(filepath.Join(p.dir, "results.txt")))

	a := p.run("always", "make", "twice")
	require.Len(t, a.Verdicts, 2)
	assert.True(t, a.Verdicts[0].Blocking, "the second runner's retry is none of the first's")
	assert.Equal(t, "run-2", a.Verdicts[1].Variant)
	assert.False(t, a.Verdicts[1].Blocking)
}

func TestAQuarantineLetsTheCommandGoOn(t *testing.T) {
	t.Parallel()
	script := `go test -vet=off -count=1 . && go test -vet=off -count=1 ./later && echo deploy >>"$COINS/steps"`
	later := "package later\nimport \"testing\"\nfunc TestLater(*testing.T) {}\n"
	p := newRepository(t, map[string]string{"go.mod": "module shop\n", "a_test.go": coinGo, "later/a_test.go": later})
	test := p.savesAFlake("sh", "-c", script).Test()
	_, err := p.engine.Quarantine(t.Context(), flakewarden.QuarantineRequest{Test: test, By: "reviewer", Why: "known"})
	require.NoError(t, err)

	a := p.run("always", "sh", "-c", script)
	assert.Equal(t, flakewarden.Green, a.Status, "%+v", a)
	assert.NotEmpty(t, a.Verdicts[0].Quarantine)
	assert.Equal(t, []string{"deploy"}, p.steps())
}

func TestARunnerThatIsNotWaitedForLosesTests(t *testing.T) {
	t.Parallel()
	const waits = "package shop\nimport (\"os\"; \"testing\"; \"time\")\n" +
		"func TestWaits(*testing.T) { os.WriteFile(os.Getenv(\"COINS\")+\"/begun\", []byte(\"\\n\"), 0); time.Sleep(time.Hour) }\n"
	p := newRepository(t, map[string]string{"go.mod": "module shop\n", "a_test.go": waits})
	a := p.run("", "sh", "-c", `mkfifo "$COINS/begun"; go test -vet=off . >/dev/null 2>&1 & read line <"$COINS/begun"`)
	assert.Equal(t, flakewarden.Red, a.Status)
	assert.Contains(t, a.Incomplete, "did not wait for go")
}

func TestAnExperimentFindsItsRunnerAndGoesNoFurther(t *testing.T) {
	t.Parallel()
	other := "package other\nimport \"testing\"\nfunc TestOther(*testing.T) {}\n"
	p := newRepository(t, map[string]string{"go.mod": "module shop\n", "cart/a_test.go": coinGo, "other/a_test.go": other})
	const script = `go test -vet=off ./other; cd cart; MODE=fast go test -vet=off .; echo deploy >>"$COINS/steps"`
	h := p.harness(nil, "sh", "-c", script)
	var v Verification
	require.NoError(t, h.Behind(t.Context(), "TestSaves", func(h Harness) (err error) {
		assert.Equal(t, "cart", filepath.Base(h.Options.Dir))
		assert.Contains(t, h.Runner.(*goTest).env, "MODE=fast")
		v, err = h.VerifyFix(t.Context(), "TestSaves", 0.9)
		return err
	}))
	assert.True(t, v.Verified)
	assert.Empty(t, p.steps())

	err := h.Behind(t.Context(), "TestNone", func(Harness) error { return nil })
	assert.ErrorContains(t, err, "sh started no test runner that ran TestNone")
}

// The command ignores the signal, so all that keeps it from its next step is that its runner gives no answer.
func TestAStoppedCommandStaysAtItsRunner(t *testing.T) {
	t.Parallel()
	const script = `trap '' TERM; go test -vet=off .; echo deploy >>"$COINS/steps"`
	for name, want := range map[string]error{"found": nil, "interrupted": context.Canceled} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := newRepository(t, map[string]string{"go.mod": "module shop\n", "a_test.go": coinGo})
			ctx, interrupt := context.WithCancel(t.Context())
			defer interrupt()
			err := p.harness(nil, "sh", "-c", script).Behind(ctx, "TestSaves", func(Harness) error {
				if want != nil {
					interrupt()
				}
				return nil
			})
			assert.ErrorIs(t, err, want)
			assert.Empty(t, p.steps())
		})
	}
}

func TestBehindPackageManagers(t *testing.T) {
	t.Parallel()
	modules := testenv.NodeModules(t)
	p := newRepository(t, map[string]string{
		"package.json": `{"workspaces": ["a", "b"], "private": true, "scripts": {
			"test": "jest --version && jest a/", "posttest": "echo post >>$COINS/steps",
			"own": "NODE_OPTIONS=--no-warnings vitest run --globals a/"}}`,
		"a/package.json": `{"name": "a", "version": "1.0.0", "scripts": {"test": "jest"}}`, "a/a.test.js": coinJS,
		"b/package.json": `{"name": "b", "version": "1.0.0", "scripts": {"test": "jest"}}`, "b/a.test.js": `test("saves", () => {});`,
	})
	require.NoError(t, os.Symlink(modules, filepath.Join(p.dir, "node_modules")))
	for _, manager := range []string{"npm", "pnpm", "yarn"} {
		p.savesAFlake(testenv.Program(t, manager), "test")
		assert.Equal(t, []string{"post"}, p.steps(), manager)
	}
	p.savesAFlake("npm", "run", "own")

	a := p.run("always", "npm", "test", "--workspaces")
	assert.Equal(t, flakewarden.Red, a.Status)
	assert.Equal(t, evidence.Test{Suite: a.Verdicts[0].Suite, Name: "saves", Variant: "a"}, a.Verdicts[0].Test())
	assert.Equal(t, 1, a.Counts.Passed, "the other service's test of that name is another test")
}

func TestBehindPythonsLaunchers(t *testing.T) {
	t.Parallel()
	python := testenv.Variable(t, "FLAKEWARDEN_TEST_PYTHON", "a Python that has pytest")
	p := newRepository(t, map[string]string{
		"test_a.py":            coinPython,
		"src/sitecustomize.py": "import os\nos.environ['CUSTOM'] = 'kept'\n",
		"tox.ini": "[tox]\nenv_list = old, new\nno_package = true\n[testenv]\npass_env = COINS\nallowlist_externals = *\n" +
			"set_env =\n  COIN = {env_name}\n  PYTHONPATH = src\ncommands = " + python + " -m pytest\n",
	})
	path := "PATH=" + filepath.Dir(python) + ":" + os.Getenv("PATH")
	for _, script := range []string{
		"pytest --version && pytest", python + " -m pytest", "PYTHONPATH=src python -m pytest", "PYTHONPATH=src pytest",
		"coverage run -m pytest", `test "$(PYTHONPATH=src python -c 'import os; print(os.environ["CUSTOM"])')" = kept && pytest`,
	} {
		p.savesAFlake(path, "sh", "-c", script)
	}

	a := p.triage(p.harness(map[string]string{"old": "always", "new": "once"}, testenv.Program(t, "tox")))
	require.Len(t, a.Verdicts, 2, p.output.String())
	assert.Equal(t, []any{"old", true, "new", false},
		[]any{a.Verdicts[0].Variant, a.Verdicts[0].Blocking, a.Verdicts[1].Variant, a.Verdicts[1].Blocking})
}

func TestBehindAWrapperThatStartsJava(t *testing.T) {
	t.Parallel()
	maven := testenv.Variable(t, "FLAKEWARDEN_TEST_MAVEN_REPOSITORY", "a Maven repository with what the lab's pom.xml uses")
	java, err := filepath.EvalSymlinks(testenv.Program(t, "java"))
	require.NoError(t, err)
	p := newRepository(t, map[string]string{
		"pom.xml": read(t, "../eval/lab/testdata/pom.xml"),
		"src/test/java/ATest.java": `class ATest { @org.junit.jupiter.api.Test void saves() {
			assert !new java.io.File(System.getenv("COINS"), "saves").delete() : "no reply came"; } }`,
	})
	// Like ./mvnw, a Maven that is named by its path is met only where it starts Java.
	p.savesAFlake("JAVA_HOME="+filepath.Dir(filepath.Dir(java)), "MAVEN_OPTS=-XX:TieredStopAtLevel=1",
		"sh", "-c", `"$0" -B -o -Dmaven.repo.local="$1" test`, testenv.Program(t, "mvn"), maven)
}
