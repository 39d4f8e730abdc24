package main

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/checkout"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestABotGetsTheRankingThatTopShows(t *testing.T) {
	testenv.SkipIfShort(t)
	history, err := filepath.Abs("../../examples/demo/history.jsonl")
	require.NoError(t, err)
	r := gittest.New(t)
	r.Commit("a@example.com", "Start", map[string]string{
		checkout.DefaultSettingsFile: "db: kept.db\nproject: shop\nowners: {shop/checkout: '@shop/checkout'}\n",
	})
	t.Chdir(r.Dir)
	t.Setenv("FLAKEWARDEN_DB", "")
	command := func(args ...string) string {
		var out strings.Builder
		root := (&app{stdout: &out, stderr: t.Output()}).rootCommand()
		root.SetArgs(args)
		require.NoError(t, root.ExecuteContext(t.Context()))
		return out.String()
	}
	command("import", history)
	command("import", history, "--project", "other")

	repo, err := checkout.Load(t.Context(), checkout.Options{})
	require.NoError(t, err)
	ranking, err := repo.Top(t.Context(), 0)
	require.NoError(t, err)
	flakes, err := json.Marshal(ranking.Flakes)
	require.NoError(t, err)
	assert.JSONEq(t, command("top", "--format", "json"), string(flakes))

	require.NotEmpty(t, ranking.Flakes)
	assert.Equal(t, "@shop/checkout", ranking.Flakes[0].Owner)
	assert.Equal(t, owners.Assigned, ranking.Flakes[0].Basis)
	for _, f := range ranking.Flakes {
		assert.Equal(t, "shop", f.Project)
	}
}
