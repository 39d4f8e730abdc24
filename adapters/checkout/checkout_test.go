package checkout_test

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
)

type files = map[string]string

const (
	passed  = `<testsuite name="cart"><testcase classname="cart" name="TestTotal"/></testsuite>`
	retried = `<testsuite name="cart"><testcase classname="cart" name="TestTotal">
		<flakyFailure message="LockTimeout: the lock was not released"/></testcase></testsuite>`
	failed = `<testsuite name="cart"><testcase classname="cart" name="TestTotal">
		<failure message="LockTimeout: the lock was not released"/></testcase></testsuite>`
)

// site is a folder with variables and a clock of its own.
type site struct {
	*testing.T
	dir      string
	env      map[string]string
	now      time.Time
	stdin    string
	override func(*checkout.Settings)

	mu    sync.Mutex
	notes []string
}

func newSite(t *testing.T, dir string, content files) *site {
	testenv.WriteFiles(t, dir, content)
	return &site{T: t, dir: dir, env: map[string]string{}, now: time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)}
}

func (s *site) options() checkout.Options {
	return checkout.Options{
		Dir: s.dir, Override: s.override, Stdin: strings.NewReader(s.stdin),
		Getenv: func(name string) string { return s.env[name] },
		Now:    func() time.Time { return s.now },
		Note: func(note string) {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.notes = append(s.notes, note)
		},
	}
}

func (s *site) load() *checkout.Checkout {
	s.Helper()
	repo, err := checkout.Load(s.Context(), s.options())
	require.NoError(s, err)
	return repo
}

func (s *site) path(name string) string { return filepath.Join(s.dir, name) }

// triage takes the report on standard input, a minute after the one before.
func (s *site) triage(report string) *flakewarden.Assessment {
	s.Helper()
	s.stdin, s.now = report, s.now.Add(time.Minute)
	job := checkout.Job{Reports: []string{"-"}, Run: evidence.Run{ID: s.now.Format(time.RFC3339)}}
	a, err := s.load().Triage(s.Context(), job)
	require.NoError(s, err)
	return a
}

func TestEachSourceOfSettingsOutranksTheOneBefore(t *testing.T) {
	s := newSite(t, t.TempDir(), nil)
	assert.Equal(t, checkout.Settings{DB: checkout.DefaultDB}, s.load().Settings())
	testenv.WriteFiles(t, s.dir, files{checkout.DefaultSettingsFile: "db: file.db\nrepeated_names_are_retries: 1"})
	assert.Equal(t, checkout.Settings{DB: "file.db", RepeatedNamesAreRetries: true}, s.load().Settings())
	s.env["FLAKEWARDEN_DB"] = "variable.db"
	assert.Equal(t, "variable.db", s.load().Settings().DB)
	s.override = func(settings *checkout.Settings) { settings.DB = "flag.db" }
	s.triage(passed)
	assert.FileExists(t, s.path("flag.db"))
}

func TestFaultySettingsAreRefused(t *testing.T) {
	for content, want := range map[string]string{
		"thresholds: {steady: 4}":                     `unknown key "steady"`,
		"thresholds: {steady_runs: -1}":               "cannot be negative",
		"quarantine_days: 1000":                       "quarantine_days is 1000",
		"repeated_names_are_retries: perhaps":         "use true or false",
		"model: {url: 'https://example.com'}":         `unknown key "url"`,
		"model: {embedderurl: 'https://example.com'}": `unknown key "embedderurl"`,
	} {
		s := newSite(t, t.TempDir(), files{checkout.DefaultSettingsFile: content})
		_, err := checkout.Load(t.Context(), s.options())
		assert.ErrorContains(t, err, checkout.DefaultSettingsFile, content)
		assert.ErrorContains(t, err, want, content)
	}
	_, err := checkout.Load(t.Context(), checkout.Options{SettingsFile: filepath.Join(t.TempDir(), "missing.yaml")})
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestOnlyASharedStoreTakesItsProjectFromCI(t *testing.T) {
	s := newSite(t, t.TempDir(), files{checkout.DefaultSettingsFile: `project: ""`})
	s.env = map[string]string{"GITLAB_CI": "true", "CI_PROJECT_PATH": "acme/shop"}
	assert.Empty(t, s.load().Project(t.Context()))
	s.env["FLAKEWARDEN_DB"] = "postgres://db.example.com/history"
	assert.Equal(t, "acme/shop", s.load().Project(t.Context()))
	assert.Nil(t, s.load().Projects())
	s.override = func(settings *checkout.Settings) { settings.Project = new("") }
	assert.Empty(t, s.load().Project(t.Context()))
	assert.Equal(t, []string{""}, s.load().Projects())
}

func TestReadingMakesNoStore(t *testing.T) {
	s := newSite(t, t.TempDir(), nil)
	repo := s.load()
	ranking, err := repo.Top(t.Context(), 0)
	require.NoError(t, err)
	assert.Empty(t, ranking.Flakes)
	_, err = repo.Prune(t.Context(), s.now, false)
	require.NoError(t, err)
	_, err = repo.Merge(t.Context(), s.path("mistyped.db"))
	assert.ErrorContains(t, err, "there is no store to read")

	require.Len(t, s.notes, 2)
	assert.Contains(t, s.notes[0], "there is no store at "+s.path(checkout.DefaultDB))
	made, err := os.ReadDir(s.dir)
	require.NoError(t, err)
	assert.Empty(t, made)
}

func TestALostReportIsJudgedOnlyIfTheJobPreparedForIt(t *testing.T) {
	s := newSite(t, t.TempDir(), files{"passed.xml": passed, "cut.xml": passed[:60], "job.log": "Killed\n"})
	log := s.path("job.log")
	for name, c := range map[string]struct {
		job    checkout.Job
		report string
		judged bool
	}{
		"missing":                  {checkout.Job{}, "missing.xml", false},
		"missing, with a log":      {checkout.Job{Log: log}, "missing.xml", true},
		"missing, and counted":     {checkout.Job{ExpectedReports: 1}, "missing.xml", true},
		"cut off, and counted":     {checkout.Job{ExpectedReports: 1}, "cut.xml", false},
		"cut off, with a log":      {checkout.Job{Log: log}, "cut.xml", true},
		"too few":                  {checkout.Job{ExpectedReports: 2}, "passed.xml", true},
		"an unexplained exit code": {checkout.Job{ExitCode: 1}, "passed.xml", true},
	} {
		c.job.Reports, c.job.Run.ID = []string{s.path(c.report)}, name
		a, err := s.load().Triage(t.Context(), c.job)
		if !c.judged {
			assert.ErrorContains(t, err, c.report, name)
			continue
		}
		require.NoError(t, err, name)
		assert.NotEqual(t, flakewarden.Green, a.Status, name)
		assert.NotEmpty(t, a.Incomplete, name)
	}
	_, err := s.load().Triage(t.Context(), checkout.Job{})
	assert.ErrorContains(t, err, "name a report or a log")
}

func TestExportedHistoryComesBackUnderTheProject(t *testing.T) {
	from := newSite(t, t.TempDir(), nil)
	from.triage(retried)
	var exported strings.Builder
	require.NoError(t, from.load().Export(t.Context(), &exported))

	to := newSite(t, t.TempDir(), files{checkout.DefaultSettingsFile: "project: shop", "runs.jsonl": exported.String()})
	runs, err := to.load().Import(t.Context(), to.path("runs.jsonl"), to.path("missing.jsonl"))
	assert.ErrorIs(t, err, os.ErrNotExist)
	assert.Equal(t, 1, runs)
	ranking, err := to.load().Top(t.Context(), 0)
	require.NoError(t, err)
	require.Len(t, ranking.Flakes, 1)
	assert.Equal(t, "shop", ranking.Flakes[0].Project)
}

func TestTheQuarantineFileCountsOnlyFromTheBase(t *testing.T) {
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", nil)
	laptop := newSite(t, r.Dir, nil)
	id := laptop.triage(retried).Verdicts[0].Proposals[0]
	engine, err := laptop.load().Open(t.Context())
	require.NoError(t, err)
	defer engine.Close()
	p, err := engine.Queue().Get(t.Context(), id)
	require.NoError(t, err)
	approval := route.Decision{State: route.Approved, By: "a@example.com", Digest: p.Digest}
	_, err = engine.Queue().Decide(t.Context(), p, approval)
	require.NoError(t, err)
	written, err := laptop.load().WriteQuarantineFile(t.Context())
	require.NoError(t, err)
	assert.Equal(t, 1, written)

	job := func() *site {
		s := newSite(t, r.Dir, nil)
		s.env["FLAKEWARDEN_DB"] = filepath.Join(t.TempDir(), "job.db")
		s.triage(retried)
		return s
	}
	r.Git("switch", "--quiet", "--create", "topic")
	r.Commit("a@example.com", "List a flake", nil)
	assert.NotEqual(t, flakewarden.Green, job().triage(failed).Status)
	r.Git("branch", "--force", "main", "topic")
	assert.Equal(t, flakewarden.Green, job().triage(failed).Status)
	inForce, err := laptop.load().Quarantines(t.Context())
	require.NoError(t, err)
	require.Len(t, inForce, 1)
	assert.Equal(t, "both", inForce[0].Source)

	laptop.now = laptop.now.AddDate(2, 0, 0)
	live, expired, err := laptop.load().CheckQuarantineFile(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{0, 1}, []int{live, expired})
	laptop.now = laptop.now.AddDate(-3, 0, 0)
	_, _, err = laptop.load().CheckQuarantineFile(t.Context())
	assert.ErrorContains(t, err, "dated in the future")
}

func TestAGreenRunDoesNotLookForQuarantines(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	s := newSite(t, dir, files{quarantinefile.Name: "quarantines: []"})
	s.triage(passed)
	assert.Empty(t, s.notes)
	s.triage(failed)
	require.Len(t, s.notes, 1)
	assert.Contains(t, s.notes[0], "this is not a git checkout")
}

func TestAFlakyVerdictPointsAtTheSource(t *testing.T) {
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", files{
		"go.mod": "module cart\n",
		"cart_test.go": "package cart\n\nimport (\n\t\"testing\"\n\t\"time\"\n)\n\n" +
			"func TestTotal(t *testing.T) {\n\tgo fill()\n\ttime.Sleep(time.Second)\n" +
			"\tif !full {\n\t\tt.Fail()\n\t}\n}\n",
	})
	reasons := newSite(t, r.Dir, nil).triage(retried).Verdicts[0].Reasons
	assert.Contains(t, strings.Join(reasons, "\n"), "Possible cause at cart_test.go:10")
}

func TestTheModelIsAskedOnlyWhatTheRulesLeaveOpen(t *testing.T) {
	var calls atomic.Int32
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		calls.Add(1)
		fmt.Fprint(w, `{"choices": [{"message": {"role": "assistant", "content": "{}"}}]}`)
	}))
	defer model.Close()
	s := newSite(t, t.TempDir(), files{checkout.DefaultSettingsFile: "model: {name: 'openai:any'}"})
	s.triage(passed)
	assert.Equal(t, []string{"going on without --model: OPENAI_API_KEY is not set"}, s.notes)

	s.override = func(settings *checkout.Settings) { settings.Model.URL = model.URL }
	s.triage(retried)
	assert.Zero(t, calls.Load())
	a := s.triage(strings.ReplaceAll(failed, "LockTimeout: the lock was not released", "SumError: got 3, want 4"))
	assert.Positive(t, calls.Load())
	assert.Equal(t, flakewarden.Red, a.Status)
}

func TestShardsThatTheReportsCountAreExpected(t *testing.T) {
	const shard = `{"config": {"shard": {"current": %d, "total": 3}}, "suites": [{"title": "a.spec.ts", "file": "a.spec.ts",
		"specs": [{"title": "test %[1]d", "tests": [{"status": "expected", "results": [{"status": "passed"}]}]}]}],
		"errors": [], "stats": {"expected": 1}}`
	s := newSite(t, t.TempDir(), files{"1.json": fmt.Sprintf(shard, 1), "2.json": fmt.Sprintf(shard, 2)})
	for given, want := range map[int]string{0: "2 of the 3", 2: "2 of the 3", 4: "2 of the 4"} {
		a, err := s.load().Triage(t.Context(), checkout.Job{Reports: []string{s.path("*.json")}, ExpectedReports: given})
		require.NoError(t, err)
		assert.Contains(t, a.Incomplete, want)
	}
}

func TestWritingTheFileGivesAnOlderEntryItsPattern(t *testing.T) {
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", nil)
	s := newSite(t, r.Dir, nil)
	a := s.triage(retried)
	v := a.Verdicts[0]
	entry := route.Quarantine{
		Test: v.Test(), Signature: "of an earlier release", Message: v.Message, LastSeen: route.Sighting{Run: a.Run},
		ApprovedBy: "a@example.com", ApprovedAt: s.now, Expires: s.now.AddDate(0, 0, 14),
	}
	path := filepath.Join(r.Dir, quarantinefile.Name)
	var content bytes.Buffer
	require.NoError(t, quarantinefile.Write(&content, []route.Quarantine{entry}))
	require.NoError(t, os.WriteFile(path, content.Bytes(), 0o644))

	_, err := s.load().WriteQuarantineFile(t.Context())
	require.NoError(t, err)
	written, err := os.ReadFile(path)
	require.NoError(t, err)
	entries, err := quarantinefile.Read(bytes.NewReader(written))
	require.NoError(t, err)
	require.Len(t, entries, 1)
	assert.Equal(t, v.Message, entries[0].Pattern.Text)
	assert.Equal(t, []any{entry.ID(), false}, []any{entries[0].ID(), entries[0].Renews()})
	assert.WithinDuration(t, entry.Expires, entries[0].Expires, time.Second)
}
