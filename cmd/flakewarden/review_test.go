package main

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
	"github.com/flakewarden/flakewarden/route"
)

func TestReviewScripts(t *testing.T) {
	testenv.SkipIfShort(t)
	testscript.Run(t, testscript.Params{
		Dir:  "testdata/review",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "capture": capture},
		Setup: func(env *testscript.Env) error {
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Setenv("GIT_CEILING_DIRECTORIES", env.WorkDir)
			return nil
		},
	})
}

// capture runs "capture NAME PATTERN", which sets a variable to the pattern's first group in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// queueWith moves to a new folder whose store holds the proposals, and returns the first's ID and a way to run 'review' there.
func queueWith(t *testing.T, proposals ...route.Proposal) (id string, review func(args ...string) (string, error)) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(dir))
	store, err := sqlite.Open(t.Context(), "queue.db")
	require.NoError(t, err)
	queued, err := route.NewQueue(store, route.Options{}).Submit(t.Context(), proposals...)
	require.NoError(t, err)
	require.NoError(t, store.Close())

	return queued[0].ID, func(args ...string) (string, error) {
		var out bytes.Buffer
		root := (&app{stdin: strings.NewReader(""), stdout: &out, stderr: &out}).rootCommand()
		root.SetArgs(append(append([]string{"review"}, args...), "--db", "queue.db"))
		err := root.ExecuteContext(t.Context())
		return out.String(), err
	}
}

func TestReviewApplyWritesOnlyWhatIsApprovedAndUnchanged(t *testing.T) {
	id, review := queueWith(t, route.Proposal{Kind: route.KindBaseline, Test: evidence.Test{Name: "looks"}, Change: &route.Change{
		Path: "cart.png", Before: route.FileDigest([]byte("old")), Content: []byte("\x89PNG"),
	}})
	apply := func(before, after, refusal string, args ...string) {
		t.Helper()
		require.NoError(t, os.WriteFile("cart.png", []byte(before), 0o644))
		_, err := review(append([]string{"apply"}, args...)...)
		if refusal == "" {
			require.NoError(t, err)
		} else {
			require.ErrorContains(t, err, refusal)
		}
		content, err := os.ReadFile("cart.png")
		require.NoError(t, err)
		assert.Equal(t, after, string(content))
	}
	apply("old", "old", "")
	apply("old", "old", "it is pending", id)

	content, err := review("show", id, "--content")
	require.NoError(t, err)
	assert.Equal(t, "\x89PNG", content)
	_, err = review("approve", id, "--by", "reviewer")
	require.NoError(t, err)

	apply("edited", "edited", "the file has changed")
	apply("old", "\x89PNG", "")
	apply("\x89PNG", "\x89PNG", "cart.png has this change already", id)
	apply("old", "old", "")
	apply("old", "\x89PNG", "", id)
}

func TestReviewOutputStaysText(t *testing.T) {
	hostile := "x\n::error::no ##[group] \x1b[2J"
	id, review := queueWith(t, route.Proposal{
		Kind: route.KindRepair, Test: evidence.Test{Name: hostile}, Summary: hostile, Message: hostile, Evidence: []string{hostile},
		Change: &route.Change{Path: "a.js", Diff: "--- a/a.js\n+++ b/a.js\n@@ -1 +1,2 @@\n ::error::no\n+hidden()\r\x1b[2K\u202eshown()\n"},
	})
	for _, args := range [][]string{{"list"}, {"show", id}, {"walk", "--by", "reviewer"}, {"approve", id, "--by", hostile, "--why", hostile}, {"log"}, {"show", id}} {
		out, err := review(args...)
		require.NoError(t, err)
		assert.NotRegexp(t, "(?m)^\\s*::|##\\[|[\x1b\r\u202e]", out, args)
		if args[0] == "show" {
			assert.Contains(t, out, `+hidden()\r\x1b[2K\u202eshown()`)
		}
	}
}

func TestAWalkShowsEveryChangeOfAGroupAsText(t *testing.T) {
	var repairs []route.Proposal
	for _, name := range []string{"a", "b"} {
		hostile := "::error::" + name + " ##[group] \x1b[2J"
		repairs = append(repairs, route.Proposal{
			Kind: route.KindRepair, Test: evidence.Test{Name: hostile}, Summary: hostile, Message: "::error::the button is gone",
			Change: &route.Change{Path: "a.js", Diff: "--- a/a.js\n+++ b/a.js\n@@ -1 +1 @@\n-old()\n+" + name + "()\n"},
		})
	}
	_, review := queueWith(t, repairs...)
	out, err := review("walk", "--by", "reviewer")
	require.NoError(t, err)
	assert.Regexp(t, `(?s)\+a\(\).*\+b\(\).*\[a\]pprove all 2`, out)
	assert.NotRegexp(t, "(?m)^\\s*::|##\\[|\x1b", out)
}
