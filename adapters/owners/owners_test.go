package owners_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/owners"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
	"github.com/flakewarden/flakewarden/route"
)

type files = map[string]string

var payTest = evidence.Test{Suite: "example.com/shop/cart", Name: "TestPay"}

func source(body, other string) files {
	return files{"cart/cart_test.go": "package cart\n\nfunc TestPay(t *testing.T) {\n\t" + body + "\n}\n\nfunc TestOther(t *testing.T) {\n" + other + "}\n"}
}

// runs has a run of the commit for each mark, of which "X" is a failure.
func runs(h evidence.History, commit, author, marks string) evidence.History {
	for _, mark := range marks {
		outcome := map[rune]evidence.Outcome{'.': evidence.Pass, 'X': evidence.Fail}[mark]
		run := &evidence.RunInfo{ID: fmt.Sprint(len(h)), Commit: commit, Branch: "main", Author: author}
		h = append(h, evidence.Observation{Run: run, Attempts: []evidence.Attempt{{Outcome: outcome}}})
	}
	return h
}

func TestSuggest(t *testing.T) {
	const flaking, bot = "X.XX.X.X.XX.X", "1+dependabot[bot]@users.noreply.github.com"
	r := gittest.New(t)
	r.Write(files{"go.mod": "module example.com/shop\n", ".github/CODEOWNERS": "\ufeff* @acme/all\r\n[Section]\r\n/cart/ @acme-bot @acme/cart # ours\r\n"})
	r.Commit("writer@example.com", "Start", source("pay()", ""))
	steady := r.Commit("neighbour@example.com", "Grow the other test", source("pay()", strings.Repeat("\tmore()\n", 20)))
	unrelated := r.Commit("docs@example.com", "Document", files{"README": ""})
	harm := r.Commit("culprit@example.com", "Pay at once", source("go pay()", strings.Repeat("\tmore()\n", 20)))
	later := r.Commit("bystander@example.com", "Document more", files{"README": "more"})
	bump := r.Commit(bot, "Bump", files{"go.sum": ""})
	quiet := strings.Repeat(".", 60)

	for name, tc := range map[string]struct {
		dir     string
		history evidence.History
		owner   string
		basis   owners.Basis
	}{
		"who touched the test, in a range": {r.Dir, runs(runs(nil, steady, "", quiet), later, "", flaking), "culprit@example.com", owners.ChangePoint},
		"a flake that showed a run late":   {r.Dir, runs(runs(runs(nil, steady, "", quiet), harm, "", "."), later, "", flaking), "culprit@example.com", owners.ChangePoint},
		"the only author in the range":     {r.Dir, runs(runs(nil, steady, "", quiet), unrelated, "", flaking), "docs@example.com", owners.ChangePoint},
		"a bot at the change point":        {r.Dir, runs(runs(nil, later, "", quiet), bump, bot, flaking), "writer@example.com", owners.Blame},
		"no commit at the change point":    {r.Dir, runs(nil, later, "", quiet+flaking), "writer@example.com", owners.Blame},
		"always flaky":                     {r.Dir, runs(nil, later, "", flaking), "writer@example.com", owners.Blame},
		"a shallow clone":                  {r.Clone("--depth=1").Dir, runs(nil, later, "", flaking), "@acme/cart", owners.CodeOwners},
		"no checkout":                      {t.TempDir(), runs(runs(nil, "c1", "a", quiet), "c2", "b", flaking), "b", owners.ChangePoint},
		"no checkout or change point":      {t.TempDir(), runs(nil, "c1", "abbot@example.com", flaking), "abbot@example.com", owners.FirstFailure},
		"only bots":                        {t.TempDir(), runs(nil, "c1", "renovate[bot]", flaking), "", ""},
	} {
		s, err := owners.New(owners.Options{Dir: tc.dir}).Suggest(t.Context(), evidence.Result{Test: payTest}, tc.history)
		require.NoError(t, err, name)
		assert.Equal(t, tc.owner, s.Owner, name)
		assert.Equal(t, tc.basis, s.Basis, name)
	}

	t.Run("each test of a file has its own author", func(t *testing.T) {
		finder := owners.New(owners.Options{Dir: r.Dir})
		for _, want := range [][2]string{
			{"TestOther", "Last changed 20 of the 22 lines at cart/cart_test.go:7."},
			{"TestPay", "Last changed 2 of the 3 lines at cart/cart_test.go:3."},
			{"TestOther", "Last changed 20 of the 22 lines at cart/cart_test.go:7."},
		} {
			s, err := finder.Suggest(t.Context(), evidence.Result{Test: evidence.Test{Suite: payTest.Suite, Name: want[0]}}, nil)
			require.NoError(t, err)
			assert.Equal(t, want[1], s.Reason)
		}
	})

	t.Run("a verdict gets the owner and the place", func(t *testing.T) {
		verdict := func(dir string, failures int) evidence.Ownership {
			e, err := flakewarden.New(flakewarden.WithOwners(owners.New(owners.Options{Dir: dir}).Ownership))
			require.NoError(t, err)
			run := evidence.Run{Author: "pusher@example.com"}
			for i := range failures {
				test := evidence.Test{Suite: payTest.Suite, Name: payTest.Name + strings.Repeat("x", i)}
				run.Results = append(run.Results, evidence.Result{Test: test, Outcome: evidence.Fail, Message: "locked"})
			}
			a, err := e.Triage(t.Context(), run)
			require.NoError(t, err)
			return a.Verdicts[0].Ownership
		}
		assert.Equal(t, evidence.Ownership{Owner: "writer@example.com", File: "cart/cart_test.go", Line: 3}, verdict(r.Dir, 1))
		assert.Equal(t, evidence.Ownership{Owner: "@acme/cart", File: "cart/cart_test.go"}, verdict(r.Dir, 51))
		assert.Zero(t, verdict(t.TempDir(), 1), "whoever pushed is not to blame")
	})

	t.Run("a quarantine gets the owner", func(t *testing.T) {
		e, err := flakewarden.New(flakewarden.WithRouter(route.Policy{Owner: owners.New(owners.Options{Dir: r.Dir}).Owner}))
		require.NoError(t, err)
		_, err = e.Triage(t.Context(), evidence.Run{ID: "1", Results: []evidence.Result{
			{Test: payTest, Outcome: evidence.Fail, Message: "the ledger is locked"}, {Test: payTest, Outcome: evidence.Pass},
		}})
		require.NoError(t, err)
		proposals, err := e.Queue().List(t.Context(), route.Filter{})
		require.NoError(t, err)
		require.Len(t, proposals, 1)
		assert.Equal(t, "writer@example.com", proposals[0].Owner)
	})
}
