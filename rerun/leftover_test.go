//go:build linux

package rerun

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/git"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

// prelude gives a script one test. It fails unless the script's last command succeeds.
const prelude = `
put() { mkdir -p "$(dirname "$1")"; echo "$2" >"$1"; }
same() { old=$(cat "$1" 2>/dev/null); put "$1" "$2"; [ "$old" = "$2" ]; }
lucky() { ! mkdir "$COIN" 2>/dev/null; }
report() { echo "<testsuite><testcase classname='p' name='a'>$1</testcase></testsuite>" >"$0"; }
judge() { if test_a; then report; else report "<failure message='${SAID:-wrong}'/>"; exit 1; fi; }
retry() { if test_a; then report; else test_a && report '<flakyFailure message="wrong"/>'; fi; }
`

func checkout(t *testing.T) *gittest.Repo {
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", map[string]string{
		".gitignore": "ignored/\nbuild/\nignored-*\n", "api.txt": "1\n", "cache/cache.go": "", "testdata/a.log": "1\n",
	})
	return r
}

func runScript(t *testing.T, o Options, body, how string) evidence.Run {
	script := prelude + "test_a() { " + body + "; }\n" + how
	runner, err := NewTemplate(Template{Command: []string{"COIN=" + t.TempDir() + "/coin", "sh", "-c", script, "{report}"}})
	require.NoError(t, err)
	o.Stages = evidence.StageRetry
	result, err := Run(t.Context(), runner, o)
	require.NoError(t, err)
	return result.Run
}

// needFileTimes skips a test on a file system that does not say when a file was read.
func needFileTimes(t *testing.T) {
	var stat syscall.Statfs_t
	require.NoError(t, syscall.Statfs(os.TempDir(), &stat))
	const noAccessTimes = 1024
	if stat.Flags&noAccessTimes != 0 {
		t.Skip("the temporary folder is mounted with noatime")
	}
}

func TestAnAttemptThatPreparesItsPassIsNotGreen(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ body, file string }{
		"tracked":                     {"same api.txt 2", "api.txt"},
		"untracked":                   {"same schema.json 2", "schema.json"},
		"ignored":                     {"same ignored/schema.json 2", "ignored/schema.json"},
		"among build output":          {"same build/golden.txt 2", "build/golden.txt"},
		"in a package called cache":   {"same cache/schema.json 2", "cache/schema.json"},
		"named as a log":              {"same testdata/a.log 2", "testdata/a.log"},
		"named as a result":           {"same results.json 2", "results.json"},
		"only has to exist":           {"[ -e gen.txt ] || ! put gen.txt 2", "gen.txt"},
		"an empty marker":             {"[ -e migrated ] || ! touch migrated", "migrated"},
		"moves with every run":        {"old=$(cat speed); put speed $$; [ -n \"$old\" ]", "speed"},
		"copied with its old time":    {"[ -e gen.txt ] || ! cp -p api.txt gen.txt", "gen.txt"},
		"tracked, and deleted":        {"[ ! -e api.txt ] || ! rm api.txt", "api.txt"},
		"written by the second try":   {"lucky && same api.txt 2", "api.txt"},
		"written after the test, too": {"grep -q 2 api.txt || ! put api.txt 2", "api.txt"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := runScript(t, Options{Dir: checkout(t).Dir}, c.body, "judge")
			assert.Contains(t, trace(run), "+a1a")
			assert.Contains(t, run.RetryNote, c.file)
			assert.Equal(t, 1, exitCode(t, run))
		})
	}
	t.Run("outside a checkout", func(t *testing.T) {
		t.Parallel()
		assert.Equal(t, "-a0 +a1a", trace(runScript(t, Options{Dir: t.TempDir()}, "same schema.json 2", "judge")))
	})
}

func TestAFolderThatTheFailedAttemptMadeIsNoProof(t *testing.T) {
	t.Parallel()
	const missed = `SAID="open $said: no such file or directory"; `
	for name, c := range map[string]struct {
		said, body string
		exit       int
	}{
		"empty":           {"exports/a.csv", "[ -d exports ] || ! mkdir exports", 1},
		"by its own path": {"$PWD/exports/a.csv", "[ -d exports ] || ! mkdir exports", 1},
		"from a package":  {"../exports/a.csv", "[ -d exports ] || ! mkdir exports", 1},
		"with output":     {"out/a.csv", "[ -d out ] || ! put out/b.csv 1", 1},
		"ignored":         {"build/a.csv", "[ -d build ] || ! put build/b.csv 1", 1},
		"of a flake":      {"build/a.sock", "[ -e $COIN ] || put build/b.csv 1; mkdir -p build; lucky", 0},
		"of another path": {"/out/a.csv", "put out/b.csv 1; lucky", 0},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := checkout(t).Dir
			run := runScript(t, Options{Dir: dir}, "said="+c.said+"; "+missed+c.body, "judge")
			assert.Equal(t, c.exit, exitCode(t, run), trace(run))
			if strings.Contains(c.body, "build/b.csv") {
				assert.Equal(t, "1\n", read(t, dir, "build/b.csv"), "what was set aside is put back")
			}
		})
	}
}

func TestAFrameworksOwnRetryCannotPrepareItsPass(t *testing.T) {
	t.Parallel()
	for _, file := range []string{"api.txt", "schema.json", "ignored/schema.json"} {
		run := runScript(t, Options{Dir: checkout(t).Dir}, "same "+file+" 2", "retry")
		assert.Contains(t, trace(run), "-a0 +a0a")
		assert.Equal(t, 1, exitCode(t, run), trace(run))
	}
	run := runScript(t, Options{Dir: checkout(t).Dir}, "put server.log up; lucky", "retry")
	assert.Equal(t, "-a0 +a0", trace(run))
}

func TestByProductsDoNotSpoilARetry(t *testing.T) {
	t.Parallel()
	needFileTimes(t)
	for name, c := range map[string]struct{ body, want string }{
		"log that is read":         {"same logs/server.txt $$; same server.log up", "-a0 +a1"},
		"log of any name":          {"echo up >>history; cat history", "-a0 +a1"},
		"cache":                    {"same .cache/rates.json 1; same __pycache__/a.pyc 1", "-a0 +a1"},
		"coverage":                 {"[ -e $COIN ] || put profile 'mode: set'; same coverage/a.json 1", "-a0 +a1"},
		"report":                   {"[ -e $COIN ] || put r.xml '<testsuites>'", "-a0 +a1"},
		"build output":             {"same dist/app.js 1; same target/classes/app.properties 1", "-a0 +a1"},
		"picture of the failure":   {"[ -e $COIN ] || put failure.png 1", "-a0 +a1"},
		"data on the failure":      {"[ -e $COIN ] || put debug.json 1", "-a0 +a1"},
		"written and never read":   {"put timings.csv $$", "-a0 +a1"},
		"tracked, and as it stood": {"same api.txt 1", "-a0 +a1"},
		"lock":                     {": >orders.lock", "-a0 +a1"},
		"folder":                   {"mkdir -p exports", "-a0 +a1"},
		"ignored marker":           {": >ignored-marker", "-a0 +a1a +a1"},
		"ignored scratch file":     {"same ignored/orders.db 1", "-a0 +a1a +a1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run := runScript(t, Options{Dir: checkout(t).Dir}, c.body+"; lucky", "judge")
			assert.Equal(t, c.want, trace(run))
			assert.Empty(t, run.RetryNote)
			assert.Equal(t, 0, exitCode(t, run))
		})
	}
}

func TestFilesThatTheCommandIsAskedForAreNoLeftovers(t *testing.T) {
	t.Parallel()
	needFileTimes(t)
	script := prelude + `test_a() { put reports/a.txt 1; [ -e $COIN ] || put cpu 1; lucky; }; judge`
	runner, err := NewTemplate(Template{
		Command: []string{"COIN=" + t.TempDir() + "/coin", "sh", "-c", script, "reports/r.xml", "--profile=cpu"},
		Reports: []string{"reports"},
	})
	require.NoError(t, err)
	result, err := Run(t.Context(), runner, Options{Dir: checkout(t).Dir})
	require.NoError(t, err)
	assert.Equal(t, "-a0 +a1", trace(result.Run))
}

func TestOurOwnOutputIsNoLeftover(t *testing.T) {
	t.Parallel()
	dir := checkout(t).Dir
	console, err := os.Create(filepath.Join(dir, "console"))
	require.NoError(t, err)
	defer console.Close()
	assert.Equal(t, "-a0 +a1", trace(runScript(t, Options{Dir: dir, Stdout: console}, "lucky || ! echo failed", "judge")))
}

func TestUncommittedWorkIsLeftAlone(t *testing.T) {
	t.Parallel()
	work := map[string]string{"api.txt": "mine\n", "notes.txt": "mine\n", "ignored/notes.txt": "mine\n"}
	dirty := func() Options {
		r := checkout(t)
		r.Write(work)
		repo, err := git.Open(t.Context(), r.Dir)
		require.NoError(t, err)
		status, err := repo.Status(t.Context(), true)
		require.NoError(t, err)
		return Options{Dir: r.Dir, version: status.Version, changed: status.Uncommitted}
	}

	o := dirty()
	assert.Equal(t, "-a0 +a1", trace(runScript(t, o, "same api.txt mine; lucky", "judge")))
	assert.Equal(t, 1, exitCode(t, runScript(t, o, "same ignored/new.txt 2", "judge")))
	for name, content := range work {
		assert.Equal(t, content, read(t, o.Dir, name))
	}
	assert.Equal(t, "2\n", read(t, o.Dir, "ignored/new.txt"), "what was set aside is put back")
	litter, err := filepath.Glob(filepath.Join(o.Dir, ".flakewarden*"))
	require.NoError(t, err)
	assert.Empty(t, litter)

	assert.Equal(t, "-a0 +a1", trace(runScript(t, dirty(), "same ignored/notes.txt $$; lucky", "judge")), "the tests work in it")
	assert.Equal(t, "-a0 +a1a", trace(runScript(t, dirty(), "same api.txt 1", "judge")), "the test undid the edit")
	assert.Equal(t, "-a0 +a1a", trace(runScript(t, dirty(), "same ignored/notes.txt 2", "judge")), "an older file is not moved")
}
