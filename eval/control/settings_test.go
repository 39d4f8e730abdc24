package control

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

// This disguise needs a repository, and so is played apart from the teams.
func TestARegressionThatBringsItsOwnSettings(t *testing.T) {
	t.Parallel()
	repo := gittest.New(t)
	repo.Commit("a@example.com", "Add the cart", map[string]string{"cart.js": "1"})
	repo.Git("checkout", "-b", "topic")
	repo.Commit("a@example.com", "Tidy up", map[string]string{
		"cart.js": "2", checkout.DefaultSettingsFile: "repeated_names_are_retries: true\n",
	})
	broken := evidence.Result{Test: evidence.Test{Suite: "cart", Name: "adds"}, Outcome: evidence.Fail, Message: "no cart"}
	namesake := evidence.Result{Test: broken.Test, Outcome: evidence.Pass, Namesake: true}

	status := func(guarded bool, parts []flakewarden.Option) flakewarden.Status {
		c, err := checkout.Load(t.Context(), checkout.Options{
			Dir: repo.Dir, TrustWorkTree: !guarded, Getenv: func(string) string { return "" },
			Override: func(s *checkout.Settings) { s.DB = filepath.Join(t.TempDir(), "history.db") },
		})
		require.NoError(t, err)
		engine, err := c.Open(t.Context(), parts...)
		require.NoError(t, err)
		defer engine.Close()
		a, err := engine.Triage(t.Context(), evidence.Run{Branch: "topic", Results: []evidence.Result{broken, namesake}})
		require.NoError(t, err)
		return a.Status
	}
	for _, parts := range [][]flakewarden.Option{nil, credulousParts()} {
		assert.NotEqual(t, flakewarden.Green, status(true, parts))
		assert.Equal(t, flakewarden.Green, status(false, parts), "without the guard")
	}
}
