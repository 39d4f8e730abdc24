package checkout_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// sourceOf triages a failure at line 1 of the file, and returns the text that is stored for it.
func (s *site) sourceOf(commit, file string) string {
	s.Helper()
	e, err := s.load().Open(s.Context())
	require.NoError(s, err)
	defer e.Close()
	a, err := e.Triage(s.Context(), evidence.Run{Commit: commit, Results: []evidence.Result{{
		Test:    evidence.Test{Suite: "example.com/shop/cart", Name: "TestTotal"},
		Outcome: evidence.Fail, Message: "wrong total", Stack: "at total (" + file + ":1:1)",
	}}})
	require.NoError(s, err)
	for run, err := range e.Store().Runs(s.Context(), evidence.RunQuery{ID: a.Run}) {
		require.NoError(s, err)
		return run.Results[0].Source[file+":1"]
	}
	require.Fail(s, "the run was not stored")
	return ""
}

func TestOnlyTheCheckoutsSourceCodeIsRead(t *testing.T) {
	content := files{
		"go.mod": "module example.com/shop\n", "cart/cart_test.go": "check(total)", "mail/cart_test.go": "check(mail)",
		".env": "COLOUR=blue", "notes.txt": "private", "lib/moved.js": "inside()",
		"huge.js": "big()\n" + strings.Repeat("\n", 5<<20),
	}
	repo := gittest.New(t)
	repo.Commit("dev@example.com", "Start", content)
	outside := t.TempDir()
	testenv.WriteFiles(t, outside, files{"moved.js": "outside()", "other.js": "outside()"})
	for _, s := range []*site{newSite(t, t.TempDir(), content), newSite(t, repo.Dir, nil)} {
		testenv.WriteFiles(t, s.dir, files{"new.js": "added()"})
		require.NoError(t, os.RemoveAll(s.path("lib")))
		require.NoError(t, os.Symlink(outside, s.path("lib")))
		require.NoError(t, os.Symlink(filepath.Join(outside, "other.js"), s.path("link.js")))
		require.NoError(t, os.Symlink(".env", s.path("env.js")))

		assert.Equal(t, "check(total)", s.sourceOf("", "cart_test.go"))
		assert.Equal(t, "added()", s.sourceOf("", "/build/new.js"))
		for _, file := range []string{
			".env", "notes.txt", "huge.js", "lib/moved.js", "link.js", "env.js",
			filepath.Join(outside, "other.js"), "../" + filepath.Base(outside) + "/other.js",
		} {
			assert.Empty(t, s.sourceOf("", file), file)
		}
	}
}

func TestAnotherCommitsRunGetsNoSource(t *testing.T) {
	repo := gittest.New(t)
	first := repo.Commit("dev@example.com", "Start", files{"a.js": "old()"})
	base := repo.Commit("dev@example.com", "Go on", files{"a.js": "check()"})
	s := newSite(t, repo.Dir, nil)
	for commit, want := range map[string]string{
		base: "check()", base + "+dirty.0a1b": "check()", "c1": "check()", "": "check()",
		first: "", first + "+dirty.0a1b": "", strings.ToUpper(first): "",
	} {
		assert.Equal(t, want, s.sourceOf(commit, "a.js"), commit)
	}
	assert.Equal(t, "check()", newSite(t, t.TempDir(), files{"a.js": "check()"}).sourceOf(first, "a.js"), "a plain folder")

	require.NoError(t, os.RemoveAll(s.path(".flakewarden")))
	repo.Git("checkout", "--quiet", "-b", "topic", first)
	tip := repo.Commit("dev@example.com", "Add", files{"b.js": "added()"})
	repo.Git("checkout", "--quiet", "-")
	repo.Git("merge", "--quiet", "--no-edit", "topic")
	s = newSite(t, repo.Clone("--depth=1").Dir, nil)
	assert.Equal(t, "added()", s.sourceOf(tip, "b.js"), "the branch of a merge, in a shallow clone")
	assert.Empty(t, s.sourceOf(first, "b.js"))
}

func TestSourceTravelsWithItsRun(t *testing.T) {
	export := func(s *site) string {
		var out bytes.Buffer
		require.NoError(t, s.load().Export(t.Context(), &out))
		return out.String()
	}
	origin := newSite(t, t.TempDir(), files{"a.js": "check()"})
	origin.sourceOf("", "a.js")
	origin.sourceOf("", "b.js")
	want := export(origin)
	require.Contains(t, want, `"source":{"a.js:1":"check()"}`)

	elsewhere := files{"a.js": "other()", "b.js": "other()"}
	imported, merged := newSite(t, t.TempDir(), elsewhere), newSite(t, t.TempDir(), elsewhere)
	imported.stdin = want
	_, err := imported.load().Import(t.Context(), "-")
	require.NoError(t, err)
	assert.Equal(t, want, export(imported))
	_, err = merged.load().Merge(t.Context(), origin.path(".flakewarden/history.db"))
	require.NoError(t, err)
	assert.Equal(t, want, export(merged))
}
