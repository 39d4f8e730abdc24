package checkout_test

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

// monorepo returns its root and its two services.
func monorepo(t *testing.T, more files) (root, a, b *site) {
	r := gittest.New(t)
	r.Write(more)
	r.Commit("a@example.com", "Start", files{"a/pyproject.toml": "", "b/pyproject.toml": ""})
	root = newSite(t, r.Dir, nil)
	return root, newSite(t, root.path("a"), nil), newSite(t, root.path("b"), nil)
}

// recordPlainly adds a flake and its quarantine as a release did that knew no services.
func (s *site) recordPlainly() {
	engine, err := s.load().Open(s.Context())
	require.NoError(s, err)
	defer engine.Close()
	test := evidence.Test{Suite: "cart", Name: "TestTotal"}
	require.NoError(s, engine.Record(s.Context(), evidence.Run{Commit: "old", Time: s.now.Add(-time.Hour), Results: []evidence.Result{
		{Test: test, Outcome: evidence.Fail, Message: "LockTimeout: the lock was not released"}, {Test: test, Outcome: evidence.Pass},
	}}))
	_, err = engine.Quarantine(s.Context(), flakewarden.QuarantineRequest{Test: test, By: "reviewer", Why: "known"})
	require.NoError(s, err)
}

func TestServicesShareAStoreAndNotTheirTests(t *testing.T) {
	root, a, b := monorepo(t, files{settingsFile: "quarantine_days: 7"})
	assert.Equal(t, 7, a.settings().QuarantineDays)
	root.triage(passed)
	a.now = root.now
	a.triage(passed)
	v := b.triage(failed).Verdicts[0]
	assert.Equal(t, evidence.RealDefect, v.Label, "the others' passes on this commit prove nothing")
	assert.Equal(t, "b", v.Variant)
	assert.Equal(t, "a", a.triage(retried).Verdicts[0].Variant)
	assert.FileExists(t, root.path(checkout.DefaultDB))
	assert.NoDirExists(t, a.path(".flakewarden"))

	newSite(t, root.dir, files{"a/out/r.xml": passed, "b/out/r.xml": failed})
	both, err := root.load().Triage(t.Context(), checkout.Job{Reports: []string{filepath.Join(root.dir, "*/out/r.xml")}})
	require.NoError(t, err)
	assert.Equal(t, v.Test(), both.Verdicts[0].Test(), "from the root, a report's folder tells its service")
}

func TestTheFirstServiceKeepsTheHistoryOfAPlainName(t *testing.T) {
	root, a, b := monorepo(t, nil)
	root.recordPlainly()
	root.triage(`<testsuite name="other"><testcase classname="other" name="TestOther"/></testsuite>`)
	for range 2 {
		v := a.triage(failed).Verdicts[0]
		assert.Empty(t, v.Variant)
		assert.NotEmpty(t, v.Quarantine)
		a.triage(passed)
	}
	v := b.triage(failed).Verdicts[0]
	assert.Equal(t, "b", v.Variant)
	assert.True(t, v.Blocking)
}

func TestASubfolderKeepsItsOwnStore(t *testing.T) {
	root, a, _ := monorepo(t, files{settingsFile: "db: team.db\nproject: shop\nquarantine_days: 7"})
	assert.Equal(t, root.path("team.db"), a.load().StoreFile(), "a file's db is from its own folder")

	a.override = func(s *checkout.Settings) { s.DB, s.Project = checkout.DefaultDB, nil }
	a.recordPlainly()
	a.override = nil
	assert.Equal(t, checkout.Settings{DB: checkout.DefaultDB, QuarantineDays: 7}, a.settings())
	assert.NotEmpty(t, a.triage(failed).Verdicts[0].Quarantine)
}

func TestAChangeCannotBringNearerSettingsOrAStore(t *testing.T) {
	r := changed(t, "main", files{settingsFile: "db: team.db\nnever_quarantine: [cart]"},
		files{"cart/" + settingsFile: "db: own.db", "cart/team.db": "", "cart/" + checkout.DefaultDB: ""})
	cart := newSite(t, filepath.Join(r.Dir, "cart"), nil)
	assert.Equal(t, []string{"cart"}, cart.settings().NeverQuarantine)
	assert.Equal(t, filepath.Join(r.Dir, "team.db"), cart.load().StoreFile())

	r = changed(t, "main", nil, files{"cart/" + checkout.DefaultDB: ""})
	assert.Equal(t, filepath.Join(r.Dir, checkout.DefaultDB), newSite(t, filepath.Join(r.Dir, "cart"), nil).load().StoreFile())
}
