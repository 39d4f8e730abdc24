package route_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

const (
	specPath = "e2e/cart.spec.js"
	spec     = "open()\nclick('#buy')\nwait()\ncheck('#total')\n"
	specDiff = "--- a/e2e/cart.spec.js\n+++ b/e2e/cart.spec.js\n@@ -1,3 +1,3 @@\n open()\n-click('#buy')\n+click('#pay')\n wait()\n"
)

func repair() route.Proposal {
	return route.Proposal{
		Kind: route.KindRepair, Test: evidence.Test{Suite: "cart", Name: "buys"}, Signature: "sig",
		Change: &route.Change{Path: specPath, Before: route.FileDigest([]byte(spec)), Diff: specDiff},
	}
}

func baseline(path string) route.Proposal {
	return route.Proposal{Kind: route.KindBaseline, Test: evidence.Test{Name: "looks"}, Change: &route.Change{Path: path, Content: []byte("\x89PNG")}}
}

func tree(t *testing.T, content string) string {
	dir := t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, "e2e"), 0o755))
	require.NoError(t, os.WriteFile(filepath.Join(dir, specPath), []byte(content), 0o700))
	return dir
}

func read(t *testing.T, dir, name string) string {
	data, err := os.ReadFile(filepath.Join(dir, name))
	require.NoError(t, err)
	return string(data)
}

func TestApplyWritesApprovedChanges(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n"} {
		f, source := newFixture(t), strings.ReplaceAll(spec, "\n", newline)
		dir := tree(t, source)
		p := f.approved(repair())
		applied, err := f.Apply(t.Context(), dir, "dev", p, f.approved(baseline("shots/new/cart.png")))
		require.NoError(t, err)
		assert.Len(t, applied, 2)
		assert.Equal(t, strings.Replace(source, "#buy", "#pay", 1), read(t, dir, specPath))
		assert.Equal(t, "\x89PNG", read(t, dir, "shots/new/cart.png"))
		assert.Equal(t, []string{"pending by flakewarden", "approved by reviewer", "applied by dev"}, f.trail(p))
		assert.Equal(t, route.Applied, f.submit(repair()).State, "it is not proposed again while it waits to be merged")

		if info, err := os.Stat(filepath.Join(dir, specPath)); assert.NoError(t, err) && runtime.GOOS != "windows" {
			assert.Equal(t, os.FileMode(0o700), info.Mode().Perm())
		}
	}
}

func TestADiscardedChangeIsAppliedAgain(t *testing.T) {
	for _, draft := range []route.Proposal{repair(), baseline(specPath)} {
		draft.Change.Before = route.FileDigest([]byte(spec))
		f := newFixture(t)
		p := f.approved(draft)
		for range 3 {
			dir := tree(t, spec)
			_, err := f.Apply(t.Context(), dir, "dev", p)
			require.NoError(t, err)
			assert.NotEqual(t, spec, read(t, dir, specPath))

			_, err = f.Apply(t.Context(), dir, "dev", p)
			assert.ErrorIs(t, err, route.ErrState)
			assert.ErrorContains(t, err, "has this change already")
		}
		_, err := f.Apply(t.Context(), tree(t, spec+"more()\n"), "dev", p)
		assert.ErrorIs(t, err, route.ErrFileChanged)
		assert.Equal(t, []string{"applied by dev", "applied by dev", "applied by dev"}, f.trail(p)[2:])
	}
}

func TestOneDiscardedRepairOfTwoTestsIsAppliedAgain(t *testing.T) {
	f, same := newFixture(t), repair()
	same.Name = "same"
	both := []route.Proposal{f.approved(repair()), f.approved(same)}
	for range 2 {
		applied, err := f.Apply(t.Context(), tree(t, spec), "dev", both...)
		require.NoError(t, err)
		assert.Len(t, applied, 2)
	}
}

func TestADiscardedChangeIsProposedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		branch       string
		sinceApplied time.Duration
		want         route.State
	}{
		"a later run of its branch":            {"topic", time.Second, route.Pending},
		"a run between approval and applying":  {"topic", -time.Second, route.Applied},
		"a branch that may not have it yet":    {"main", 29 * day, route.Applied},
		"a branch that it has failed to reach": {"main", 31 * day, route.Pending},
	} {
		f, draft := newFixture(t), repair()
		draft.LastSeen = route.Sighting{Run: "1", Branch: "topic", Time: f.now}
		p := f.approved(draft)
		f.now = f.now.Add(time.Hour)
		_, err := f.Apply(t.Context(), tree(t, spec), "dev", p)
		require.NoError(t, err)

		draft.LastSeen = route.Sighting{Run: "2", Branch: tc.branch, Time: f.now.Add(tc.sinceApplied)}
		f.now = f.now.Add(40 * day)
		again := f.submit(draft)
		assert.Equal(t, tc.want, again.State, name)
		assert.Equal(t, tc.want == route.Applied, again.Digest == p.Digest, "%s: a new proposal needs a new approval", name)
	}
}

func TestNothingIsAppliedWithoutApproval(t *testing.T) {
	f, dir := newFixture(t), tree(t, spec)
	p := f.submit(repair())
	forged := p
	forged.State, forged.Decision = route.Approved, route.Decision{State: route.Approved, By: "router", Digest: p.Digest}
	_, err := f.Apply(t.Context(), dir, "dev", forged)
	assert.ErrorContains(t, err, "it is pending")

	f.decide(p, route.Rejected)
	_, err = f.Apply(t.Context(), dir, "dev", forged)
	assert.ErrorContains(t, err, "it is rejected")
	assert.Equal(t, spec, read(t, dir, specPath))
}

func TestApplyWritesTheStoredChangeNotTheCallers(t *testing.T) {
	f, dir := newFixture(t), t.TempDir()
	p := f.approved(baseline("cart.png"))
	p.Change = &route.Change{Path: "cart.png", Content: []byte("other")}
	_, err := f.Apply(t.Context(), dir, "dev", p)
	require.NoError(t, err)
	assert.Equal(t, "\x89PNG", read(t, dir, "cart.png"))
}

func TestApplyRefusesAChangedFileAndGoesOn(t *testing.T) {
	f, dir := newFixture(t), tree(t, spec+"more()\n")
	p := f.approved(repair())
	applied, err := f.Apply(t.Context(), dir, "dev", p, f.approved(baseline(specPath)), f.approved(baseline("cart.png")))
	assert.ErrorIs(t, err, route.ErrFileChanged)
	require.Len(t, applied, 1)
	assert.Equal(t, "cart.png", applied[0].Change.Path)
	assert.Equal(t, spec+"more()\n", read(t, dir, specPath))
	assert.Equal(t, route.Approved, f.state(p))
}

func TestApplyTakesSeveralRepairsOfOneFile(t *testing.T) {
	f, dir := newFixture(t), tree(t, spec)
	same, second, rival := repair(), repair(), repair()
	same.Name, second.Name, rival.Name = "same", "second", "rival"
	second.Change.Diff = "--- a/e2e/cart.spec.js\n+++ b/e2e/cart.spec.js\n@@ -3,2 +3,2 @@\n wait()\n-check('#total')\n+check('#sum')\n"
	rival.Change.Diff = strings.Replace(specDiff, "#pay", "#order", 1)
	applied, err := f.Apply(t.Context(), dir, "dev", f.approved(repair()), f.approved(same), f.approved(second), f.approved(rival))
	assert.ErrorContains(t, err, "does not apply")
	assert.Len(t, applied, 3)
	assert.Equal(t, "open()\nclick('#pay')\nwait()\ncheck('#sum')\n", read(t, dir, specPath))
}

func TestApplyFollowsNoLink(t *testing.T) {
	f, dir, outside := newFixture(t), t.TempDir(), t.TempDir()
	require.NoError(t, os.Mkdir(filepath.Join(dir, ".git"), 0o755))
	for link, target := range map[string]string{"out": outside, "in": ".git", "file.png": ".git/config"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip("no symbolic links here:", err)
		}
	}
	for _, path := range []string{"out/cart.png", "in/hooks/pre-commit", "file.png"} {
		_, err := f.Apply(t.Context(), dir, "dev", f.approved(baseline(path)))
		assert.ErrorContains(t, err, "symbolic link", path)
	}
	for _, folder := range []string{outside, filepath.Join(dir, ".git")} {
		entries, err := os.ReadDir(folder)
		require.NoError(t, err)
		assert.Empty(t, entries)
	}
}

func TestInvalidChangesAreNotQueued(t *testing.T) {
	f := newFixture(t)
	for _, path := range []string{"", ".", "../x", "a/../../x", "/x", `C:\x`, `a\b`, ".git/config", "sub/.GIT/x", ".git./x", "GIT~1/x", ".g\u200cit/x", "a\x1b[2Kb"} {
		_, err := f.Submit(t.Context(), baseline(path))
		assert.Error(t, err, "%q", path)
	}
	for name, spoil := range map[string]func(*route.Change){
		"names another file": func(c *route.Change) { c.Path = "main.go" },
		"two files":          func(c *route.Change) { c.Diff += specDiff },
		"not a diff":         func(c *route.Change) { c.Diff = "trust me" },
		"diff and content":   func(c *route.Change) { c.Content = []byte("x") },
		"not UTF-8":          func(c *route.Change) { c.Diff = strings.Replace(c.Diff, "pay", "\xff", 1) },
	} {
		p := repair()
		spoil(p.Change)
		_, err := f.Submit(t.Context(), p)
		assert.Error(t, err, name)
	}
	assert.Zero(t, f.store.puts)
	assert.NoError(t, baseline(".github/shots/größe.png").Validate())
}
