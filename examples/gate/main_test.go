package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
)

const settings = `main_branch: trunk
repeated_names_are_retries: true
owners:
  shop/cart: "@shop/cart-team"
`

// report has a test that is named twice, two that passed on retry, one for the quarantine and a defect.
const report = `<testsuite name="shop">
<testcase classname="shop/tax" name="TestRate"><failure message="TimeoutError: no rate came in time"/></testcase>
<testcase classname="shop/tax" name="TestRate"/>
<testcase classname="shop/cart" name="TestAdd"><flakyFailure message="QueueError: the queue is empty"/></testcase>
<testcase classname="search" name="test_index" file="search/test_index.py">
  <flakyFailure message="IndexError: the index is stale"/>
</testcase>
<testcase classname="shop/stock" name="TestLock"><failure message="LockTimeout: the lock was not released"/></testcase>
<testcase classname="shop/pay" name="TestTotal"><failure message="SumError: got 29.96, want 29.97"/></testcase>
</testsuite>`

const lockRetried = `<testsuite name="shop"><testcase classname="shop/stock" name="TestLock">
<flakyFailure message="LockTimeout: the lock was not released"/></testcase></testsuite>`

func TestTheGateSaysWhatTheCommandSays(t *testing.T) {
	testenv.SkipIfShort(t)
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), testenv.Program(t, "go"),
		"build", testenv.RaceFlag(), "-o", bin, ".", "../../cmd/flakewarden")
	out, err := build.CombinedOutput()
	require.NoError(t, err, "%s", out)
	gate, command := filepath.Join(bin, "gate"), filepath.Join(bin, "flakewarden")

	dir, path := arrangedRepository(t), writeReport(t, report)
	var got result
	for _, format := range []string{"text", "markdown", "json"} {
		want := execute(t, dir, command, "triage", "--format", format, path)
		got = execute(t, dir, gate, "-format", format, path)
		assert.Equal(t, []int{1, 1}, []int{want.exit, got.exit}, format)
		assert.Equal(t, want.owners(t), got.owners(t), format)
		if format == "json" { // It has the time too.
			assert.Equal(t, want.assessment(t).Verdicts, got.assessment(t).Verdicts)
		} else {
			assert.Contains(t, got.stdout, "Blocked by 1 unexplained failure")
			assert.Equal(t, want.stdout, got.stdout)
		}
	}

	// The setting excuses TestRate and the quarantine file TestLock: without them, both block.
	assert.Equal(t, []string{"TestTotal"}, got.blocking(t))
	bare := execute(t, gittest.New(t).Dir, gate, "-format", "json", path)
	assert.ElementsMatch(t, []string{"TestTotal", "TestRate", "TestLock"}, bare.blocking(t))
	assert.Equal(t, "@shop/cart-team", got.owners(t)["TestAdd"])
	assert.Equal(t, "@shop/search-team", got.owners(t)["test_index"])
}

// arrangedRepository returns a checkout of a topic branch, whose base has settings, owners and a quarantine.
func arrangedRepository(t *testing.T) string {
	r := gittest.New(t)
	r.Git("switch", "--quiet", "--create", "trunk")
	quarantineTheLock(t, r.Dir)
	// A bot is never blamed, which leaves the file to CODEOWNERS.
	r.Commit("release-bot@example.com", "Start", map[string]string{
		checkout.DefaultSettingsFile: settings,
		"CODEOWNERS":                 "search/ @shop/search-team\n",
		"search/test_index.py":       "def test_index():\n    assert True\n",
	})
	r.Git("switch", "--quiet", "--create", "topic")
	r.Commit("a@example.com", "Describe the shop", map[string]string{"README.md": "A shop.\n"})
	return r.Dir
}

// quarantineTheLock writes the file from a store of its own, so that nothing else can excuse the failure.
func quarantineTheLock(t *testing.T, dir string) {
	ctx, repo := t.Context(), load(t, dir, filepath.Join(t.TempDir(), "laptop.db"))
	assessment, err := repo.Triage(ctx, checkout.Job{Reports: []string{writeReport(t, lockRetried)}})
	require.NoError(t, err)
	engine, err := repo.Open(ctx)
	require.NoError(t, err)
	defer engine.Close()
	p, err := engine.Queue().Get(ctx, assessment.Verdicts[0].Proposals[0])
	require.NoError(t, err)
	_, err = engine.Queue().Decide(ctx, p, route.Decision{State: route.Approved, By: "a@example.com", Digest: p.Digest})
	require.NoError(t, err)
	_, err = repo.WriteQuarantineFile(ctx)
	require.NoError(t, err)
}

func load(t *testing.T, dir, db string) *checkout.Checkout {
	getenv := func(name string) string { return map[string]string{"FLAKEWARDEN_DB": db}[name] }
	repo, err := checkout.Load(t.Context(), checkout.Options{Dir: dir, Getenv: getenv})
	require.NoError(t, err)
	return repo
}

func writeReport(t *testing.T, content string) string {
	dir := t.TempDir()
	testenv.WriteFiles(t, dir, map[string]string{"report.xml": content})
	return filepath.Join(dir, "report.xml")
}

type result struct {
	stdout, db string
	exit       int
}

// execute runs a program on a new store, and without the variables of any CI job around it.
func execute(t *testing.T, dir, program string, args ...string) result {
	db := filepath.Join(t.TempDir(), "history.db")
	recordAPass(t, db)
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "FLAKEWARDEN_DB=" + db, "GORACE=atexit_sleep_ms=0"}
	out, err := cmd.Output()
	require.NotNil(t, cmd.ProcessState, err)
	return result{stdout: string(out), db: db, exit: cmd.ProcessState.ExitCode()}
}

func (r result) assessment(t *testing.T) *flakewarden.Assessment {
	a, err := render.ReadJSON(strings.NewReader(r.stdout))
	require.NoError(t, err)
	return a
}

func (r result) blocking(t *testing.T) (names []string) {
	for _, v := range r.assessment(t).Verdicts {
		if v.Blocking {
			names = append(names, v.Name)
		}
	}
	return names
}

// owners returns the owner of each proposal in the store, by the name of its test.
func (r result) owners(t *testing.T) map[string]string {
	engine, err := load(t, t.TempDir(), r.db).Open(t.Context())
	require.NoError(t, err)
	defer engine.Close()
	proposals, err := engine.Queue().List(t.Context(), route.Filter{})
	require.NoError(t, err)
	owners := map[string]string{}
	for _, p := range proposals {
		owners[p.Name] = p.Owner
	}
	return owners
}

// recordAPass gives the quarantined test the recent history that its quarantine needs.
func recordAPass(t *testing.T, db string) {
	engine, err := load(t, t.TempDir(), db).Open(t.Context())
	require.NoError(t, err)
	defer engine.Close()
	pass := evidence.Result{Test: evidence.Test{Suite: "shop/stock", Name: "TestLock"}, Outcome: evidence.Pass}
	require.NoError(t, engine.Record(t.Context(), evidence.Run{ID: "earlier", Commit: "earlier", Branch: "trunk", Results: []evidence.Result{pass}}))
}
