package checkout_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

const (
	settingsFile = checkout.DefaultSettingsFile
	// loose sets every key that a file has.
	loose = `db: other.db
project: other
main_branch: topic
repeated_names_are_retries: true
thresholds: {max_new_failures: 99, steady_runs: 99}
quarantine_days: 30
never_quarantine: [pay]
fail_on_flake: New
owners: {cart: "@cart"}
model: {name: "ollama:a", embedder: "ollama:b", max_calls: 1, max_tokens: 1, timeout: 1s, repairs: true}
`
)

var looseOwners = map[string]string{"cart": "@cart"}

// changed returns a repository whose branch "topic", which is checked out, changes the files of the main one.
func changed(t *testing.T, main string, before, after files) *gittest.Repo {
	r := gittest.New(t)
	r.Git("switch", "--quiet", "--create", main)
	r.Commit("a@example.com", "Start", before)
	r.Git("switch", "--quiet", "--create", "topic")
	r.Commit("a@example.com", "Change the settings", after)
	return r
}

func (s *site) settings() checkout.Settings {
	s.Helper()
	s.notes = nil
	return s.load().Settings()
}

func (s *site) note() string { return strings.Join(s.notes, "\n") }

func TestAChangeGetsTheSettingsOfItsBase(t *testing.T) {
	r := changed(t, "main", files{settingsFile: "db: team.db\nquarantine_days: 7"}, files{settingsFile: loose})
	s := newSite(t, r.Dir, nil)
	want := checkout.Settings{DB: "team.db", QuarantineDays: 7, Owners: looseOwners}
	assert.Equal(t, want, s.settings())
	assert.Contains(t, s.note(),
		"not using the work tree's db, project, main_branch, repeated_names_are_retries, thresholds, quarantine_days, never_quarantine, fail_on_flake, model:")

	r.Git("switch", "--quiet", "--detach")
	assert.Equal(t, want, s.settings(), "with a detached HEAD")

	r.Git("switch", "--quiet", "--create", "master")
	assert.Equal(t, want, s.settings(), "under the other name of a main branch")

	s.env["FLAKEWARDEN_DB"] = "variable.db"
	s.override = func(settings *checkout.Settings) { settings.RepeatedNamesAreRetries = true }
	want.DB, want.RepeatedNamesAreRetries = "variable.db", true
	assert.Equal(t, want, s.settings())
	assert.Contains(t, s.note(), "work tree's project, main_branch, thresholds,")

	r.Git("switch", "--quiet", "main")
	r.Write(files{settingsFile: loose})
	onMain := s.settings()
	assert.Empty(t, s.notes)
	for field, value := range reflect.ValueOf(onMain).Fields() {
		assert.False(t, value.IsZero(), "%s is not set on the main branch, or is missing from this test", field.Name)
	}
}

func TestAddingOrRemovingTheFileChangesNothing(t *testing.T) {
	r := changed(t, "main", files{settingsFile: "db: team.db"}, files{"cart/" + settingsFile: loose})
	assert.Equal(t, checkout.Settings{DB: "../team.db", Owners: looseOwners}, newSite(t, filepath.Join(r.Dir, "cart"), nil).settings())

	s := newSite(t, r.Dir, nil)
	assert.Equal(t, "team.db", s.settings().DB)
	assert.Empty(t, s.notes, "the file is as the base has it")
	r.Git("mv", settingsFile, "moved.yaml")
	r.Commit("a@example.com", "Move it", nil)
	assert.Equal(t, "team.db", s.settings().DB)
	assert.Contains(t, s.note(), "not using the work tree's db:")
}

func TestLinksAreFollowedAsTheBaseHasThem(t *testing.T) {
	r := gittest.New(t)
	link := func(target string) {
		_ = os.Remove(filepath.Join(r.Dir, settingsFile))
		require.NoError(t, os.Symlink(target, filepath.Join(r.Dir, settingsFile)))
	}
	link("ci/team.yaml")
	r.Commit("a@example.com", "Start", files{"ci/team.yaml": "db: team.db", "loose.yaml": loose})
	r.Git("switch", "--quiet", "--create", "topic")
	link("loose.yaml")
	r.Commit("a@example.com", "Point elsewhere", files{"ci/team.yaml": loose})
	linkedRoot := filepath.Join(t.TempDir(), "root")
	require.NoError(t, os.Symlink(r.Dir, linkedRoot))
	for _, dir := range []string{r.Dir, linkedRoot} {
		assert.Equal(t, "team.db", newSite(t, dir, nil).settings().DB)
	}
}

func TestANamedFileIsTheBasesUnlessNoChangeCanEditIt(t *testing.T) {
	r := changed(t, "main", files{"ci/team.yaml": "db: team.db"}, files{"ci/team.yaml": loose, "added.yaml": loose})
	s, outside := newSite(t, r.Dir, files{"written.yaml": loose}), newSite(t, t.TempDir(), files{"own.yaml": loose})
	for file, want := range map[string]string{
		s.path("ci/team.yaml"):   "team.db",
		s.path("added.yaml"):     checkout.DefaultDB,
		s.path("written.yaml"):   "other.db",
		outside.path("own.yaml"): "other.db",
	} {
		options := s.options()
		options.SettingsFile = file
		repo, err := checkout.Load(t.Context(), options)
		require.NoError(t, err)
		assert.Equal(t, want, repo.Settings().DB, file)
	}
}

func TestAMainBranchOfAnotherName(t *testing.T) {
	const team = "main_branch: trunk\nrepeated_names_are_retries: true"
	want := checkout.Settings{DB: checkout.DefaultDB, MainBranch: "trunk", RepeatedNamesAreRetries: true}
	r := changed(t, "trunk", files{settingsFile: team}, files{settingsFile: "main_branch: topic"})
	assert.Equal(t, want, newSite(t, r.Dir, nil).settings(), "by the file's history")
	assert.Equal(t, want, newSite(t, r.Clone().Dir, nil).settings(), "whatever a folder that was cloned has checked out")

	r.Git("switch", "--quiet", "trunk")
	server := r.Clone("--bare")
	for name, dir := range map[string]string{"alone": r.Dir, "by origin's HEAD": server.Clone("--depth=1").Dir} {
		s := newSite(t, dir, files{settingsFile: team + "\nquarantine_days: 30"})
		assert.Equal(t, 30, s.settings().QuarantineDays, name)
		assert.Empty(t, s.notes, name)
	}

	// The default branch may name another as the main one.
	r.Git("branch", "master")
	r.Commit("a@example.com", "Shorten quarantines", files{settingsFile: team + "\nquarantine_days: 7"})
	r.Git("switch", "--quiet", "topic")
	assert.Equal(t, 7, newSite(t, r.Dir, nil).settings().QuarantineDays)
}

func TestAPullRequestGetsTheSettingsOfItsTarget(t *testing.T) {
	r := changed(t, "release", files{settingsFile: "db: release.db"}, files{settingsFile: loose})
	s := newSite(t, r.Dir, nil)
	for _, source := range []string{"topic", "main"} {
		s.env = map[string]string{
			"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "main",
			"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME": source, "CI_MERGE_REQUEST_TARGET_BRANCH_NAME": "release",
		}
		assert.Equal(t, "release.db", s.settings().DB, source)
	}
}

func TestWithoutTheBaseOnlyWhatIsSafeIsUsed(t *testing.T) {
	r := changed(t, "main", nil, files{settingsFile: loose, "brought.db": ""})
	clone := r.Clone("--depth=1")
	s := newSite(t, clone.Dir, nil)
	safe := checkout.Settings{DB: "other.db", Project: new("other"), Owners: looseOwners, QuarantineDays: 30, NeverQuarantine: []string{"pay"}, FailOnFlake: "new"}
	assert.Equal(t, safe, s.settings())
	assert.Contains(t, s.note(), "git fetch --depth=1")

	clone.Write(files{settingsFile: "main_branch: trunk\nthresholds: {steady_runs: 2}\nquarantine_days: 7\ndb: brought.db"})
	assert.Equal(t, checkout.Settings{
		DB: checkout.DefaultDB, MainBranch: "trunk", Thresholds: checkout.Thresholds{SteadyRuns: 2}, QuarantineDays: 7,
	}, s.settings())

	clone.Write(files{settingsFile: loose})
	s.override = func(settings *checkout.Settings) { settings.MainBranch = "topic" }
	assert.Equal(t, time.Second, s.settings().Model.Timeout, "a flag can say that this is the main branch")

	faulty := newSite(t, changed(t, "main", files{settingsFile: "typo: 1"}, files{settingsFile: loose}).Dir, nil)
	assert.Equal(t, safe, faulty.settings())
	assert.Contains(t, faulty.note(), `on the base branch, .flakewarden.yaml: `)

	refused := newSite(t, t.TempDir(), files{settingsFile: loose, ".git": "not a repository"})
	assert.True(t, refused.settings().RepeatedNamesAreRetries, "nothing says that this is a change")
	refused.env = map[string]string{"GITLAB_CI": "true", "CI_COMMIT_BRANCH": "topic", "CI_DEFAULT_BRANCH": "main"}
	safe.MainBranch = "main"
	assert.Equal(t, safe, refused.settings())
}

func TestABaseThatMayBeOutOfDate(t *testing.T) {
	const old = "db: team.db\nrepeated_names_are_retries: true\nnever_quarantine: [cart]\nfail_on_flake: any\n" +
		"thresholds: {steady_runs: 2, max_new_failures: 99}"
	r := changed(t, "main", files{settingsFile: old}, files{settingsFile: loose})
	clone := r.Clone()
	clone.Git("remote", "set-head", "origin", "main")
	r.Git("switch", "--quiet", "main")
	r.Commit("a@example.com", "Move the store", files{settingsFile: "db: new.db"})
	s := newSite(t, clone.Dir, nil)
	s.env = map[string]string{"BUILDKITE": "true", "BUILDKITE_JOB_ID": "1", "BUILDKITE_BRANCH": "topic"}

	options := s.options()
	options.Provisional = true
	provisional, err := checkout.Load(t.Context(), options)
	require.NoError(t, err)
	assert.Equal(t, "team.db", provisional.Settings().DB)
	assert.Equal(t, checkout.Settings{DB: "new.db", Owners: looseOwners}, s.settings())

	clone.Git("remote", "set-url", "origin", t.TempDir())
	s.env["BUILDKITE_JOB_ID"] = "2"
	assert.Equal(t, checkout.Settings{
		DB: "team.db", Project: new("other"), Owners: looseOwners, Thresholds: checkout.Thresholds{SteadyRuns: 2},
		QuarantineDays: 30, NeverQuarantine: []string{"pay", "cart"}, FailOnFlake: "any",
	}, s.settings())
	assert.Contains(t, s.note(), "may be out of date")
}

func TestCodeThatAJobChecksOutBringsNoSettings(t *testing.T) {
	r := changed(t, "main", files{settingsFile: "db: team.db"}, files{settingsFile: loose})
	r.Git("switch", "--quiet", "--detach", "main")
	r.Git("switch", "--quiet", "--detach", "topic")
	s := newSite(t, r.Dir, nil)
	s.env = map[string]string{
		"GITHUB_ACTIONS": "true", "GITHUB_EVENT_NAME": "repository_dispatch",
		"GITHUB_REF_NAME": "main", "GITHUB_SHA": r.Git("rev-parse", "main"),
	}
	assert.Equal(t, checkout.Settings{DB: "team.db", Owners: looseOwners}, s.settings())
}

func TestTheDefaultBranchIsTheMainOne(t *testing.T) {
	s := newSite(t, t.TempDir(), nil)
	for _, s.env = range []map[string]string{
		{"GITLAB_CI": "true", "CI_DEFAULT_BRANCH": "develop", "CI_COMMIT_BRANCH": "topic"},
		{"JENKINS_URL": "https://ci.example.com", "BRANCH_IS_PRIMARY": "true", "BRANCH_NAME": "develop"},
	} {
		assert.Equal(t, "develop", s.settings().MainBranch)
		assert.Empty(t, s.notes)
	}

	r := changed(t, "develop", nil, nil)
	r.Git("switch", "--quiet", "develop")
	clone := r.Clone("--bare").Clone()
	assert.Equal(t, "develop", newSite(t, clone.Dir, nil).settings().MainBranch, "by origin's HEAD")
	assert.Equal(t, "trunk", newSite(t, clone.Dir, files{settingsFile: "main_branch: trunk"}).settings().MainBranch)
}
