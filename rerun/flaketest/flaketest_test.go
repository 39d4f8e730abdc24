package flaketest

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/gotest"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestTheExampleIsGreenThoughItFlakes(t *testing.T) {
	s := newModule(t, "../../examples/testsuite")
	out, exit := s.goTest("")
	require.Zero(t, exit, out)
	assert.Contains(t, out, "FLAKY  example.com/shop TestLock")
	assert.NotContains(t, out, "FAIL")
}

func TestGoTestAndTheCommandShareOneHistory(t *testing.T) {
	s := newShop(t)
	fw := s.command()

	out, exit := s.goTest("lock=1 shelf=2", "./cart", "./stock")
	require.Zero(t, exit, out)
	out, _ = s.run(".", "", fw, "top")
	assert.Contains(t, out, "example.com/shop/cart TestLock")
	assert.Contains(t, out, "example.com/shop/stock TestShelf")
	assert.Empty(t, s.Git("status", "--porcelain"))

	out, exit = s.goTest("count=9", "./cart", "./stock")
	assert.Equal(t, 1, exit)
	assert.Contains(t, out, "ok  \texample.com/shop/cart", "one package's defect is not another's")
	assert.Contains(t, out, "--- FAIL: TestCount")
	assert.Contains(t, out, "stock_test.go:16: got 3 books, want 4")
}

func TestAnApprovalMadeWithTheCommandHolds(t *testing.T) {
	s := newShop(t)
	fw := s.command()
	plans := []string{"", "lock=1 panic=1"}
	for _, plan := range plans {
		out, exit := s.run(".", plan, fw, "run", "--", "go", "test", testenv.RaceFlag(), "-vet=off", "-count=1", "./cart", "./stock")
		require.Zero(t, exit, out)
	}
	require.Len(t, s.runs(), len(plans), "under the command, the packages record nothing themselves")
	assert.Equal(t, 2, s.called("lock"), "and retry nothing")
	signed, start := s.verdicts(), s.compile("cart")

	out, exit := start(s, "lock=1 panic=1")
	require.Zero(t, exit, out)
	for _, test := range []string{"TestLock", "TestPanic/inner"} {
		require.NotEmpty(t, signed[test].Signature)
		assert.Equal(t, signed[test].Signature, s.verdicts()[test].Signature, test)
	}

	out, exit = s.run(".", "", fw, "review", "approve", "--by", "a@example.com", signed["TestLock"].Proposals[0])
	require.Zero(t, exit, out)
	// The other package, and with -run the other tests, are left out and not lost.
	for _, pattern := range []string{"", "First|Lock"} {
		out, exit = s.goTest("lock=9", "-v", "-run", pattern, "./cart")
		assert.Zero(t, exit, out)
		assert.Contains(t, out, "--- SKIP: TestLock")
		assert.NotEmpty(t, s.verdicts()["TestLock"].Quarantine)
		out, exit = start(s, "")
		require.Zero(t, exit, out)
	}
	out, exit = start(s, "lock=9 total=9")
	assert.NotZero(t, exit, out)
}

func TestVerdicts(t *testing.T) {
	start := newShop(t).compile("cart")
	for name, tc := range map[string]struct {
		plan  string
		args  []string
		exit  int
		shows []string
	}{
		"green":                     {shows: []string{"printed by a test that passes"}},
		"flake":                     {plan: "lock=2", shows: []string{"FLAKY  example.com/shop/cart TestLock"}},
		"defect":                    {plan: "total=9", exit: 1, shows: []string{"--- FAIL: TestTotal", "got 2996 cents"}},
		"defect beside a flake":     {plan: "lock=1 total=9", exit: 1, shows: []string{"FLAKY", "--- FAIL: TestTotal"}},
		"broken by a neighbour":     {plan: "pollute=9", exit: 1, shows: []string{"--- FAIL: TestCurrency"}},
		"parallel subtest flakes":   {plan: "pen=1", shows: []string{"FLAKY  example.com/shop/cart TestItems/pen"}},
		"parallel subtest is wrong": {plan: "pen=9", exit: 1, shows: []string{"--- FAIL: TestItems (", "    --- FAIL: TestItems/pen"}},
		"subtest panics once":       {plan: "panic=1", shows: []string{"FLAKY  example.com/shop/cart TestPanic/inner"}},
		"goroutine panics once":     {plan: "goroutine=1", shows: []string{"FLAKY"}},
		"always panics":             {plan: "panic=9", exit: 1, shows: []string{"--- FAIL: TestPanic/inner", "assignment to entry in nil map"}},
		"a panic hides a defect":    {plan: "panic=1 last=9", exit: 1, shows: []string{"--- FAIL: TestLast", "got a tax of 19"}},
		"writes what it lacked":     {plan: "generate=9", exit: 1, shows: []string{"--- FAIL: TestGenerated", "cart/prices.txt"}},
		"starts its own binary":     {plan: "helper=9"},
		"chosen tests":              {plan: "lock=1 total=9", args: []string{"-test.run=Lock"}, shows: []string{"FLAKY"}},
		"no test is chosen":         {args: []string{"-test.run=None"}, shows: []string{"testing: warning: no tests to run"}},
		"shuffled":                  {plan: "lock=1", args: []string{"-test.shuffle=on"}, shows: []string{"FLAKY"}},
		"failfast hides a defect":   {plan: "lock=1 last=9", args: []string{"-test.failfast"}, exit: 1, shows: []string{"--- FAIL: TestLast"}},
		"plain arguments":           {plan: "lock=1", args: []string{"word", "-test.run=None"}, shows: []string{"FLAKY"}},
		"repeats are not retried":   {plan: "lock=1", args: []string{"-test.count=2"}, exit: 1, shows: []string{"--- FAIL: TestLock"}},
		"listing":                   {args: []string{"-test.list=Lock"}, shows: []string{"TestLock"}},
	} {
		t.Run(name, func(t *testing.T) {
			out, exit := start(newShop(t), tc.plan, tc.args...)
			assert.Equal(t, tc.exit, exit, out)
			for _, want := range tc.shows {
				assert.Contains(t, out, want)
			}
			assert.Equal(t, tc.exit != 0, strings.Contains(out, "FAIL"), out)
			assert.NotContains(t, out, "logged by a test that passes")
			assert.NotContains(t, out, "\x16")
			assert.NotContains(t, out, "=== ")
		})
	}

	t.Run("a pass alone proves nothing", func(t *testing.T) {
		s := newShop(t)
		for _, args := range [][]string{nil, {"-test.run=Currency"}, nil} {
			out, exit := start(s, "pollute=9", args...)
			assert.Equal(t, args == nil, exit == 1, out)
		}
		assert.Equal(t, evidence.RealDefect, s.verdicts()["TestCurrency"].Label)
		assert.Empty(t, s.verdicts()["TestCurrency"].Proposals)
	})
	t.Run("switched off", func(t *testing.T) {
		s := newShop(t)
		s.env = append(s.env, "FLAKEWARDEN_FLAKETEST=Off")
		_, exit := start(s, "lock=1")
		assert.Equal(t, 1, exit)
		assert.NoDirExists(t, filepath.Join(s.Dir, ".flakewarden"))
	})
	t.Run("bad settings", func(t *testing.T) {
		s := newShop(t)
		s.Write(map[string]string{".flakewarden.yaml": "quarantine_weeks: 3\n"})
		out, exit := start(s, "")
		assert.Equal(t, 2, exit)
		assert.Contains(t, out, `unknown key "quarantine_weeks"`)
	})
	t.Run("no store", func(t *testing.T) {
		s := newShop(t)
		s.env = append(s.env, "FLAKEWARDEN_DB=go.mod")
		out, exit := start(s, "")
		assert.Zero(t, exit, out)
		assert.Contains(t, out, "running the tests without retries, verdicts or quarantines")
		_, exit = start(s, "lock=1")
		assert.Equal(t, 1, exit)
	})
	t.Run("output and store are in the checkout", func(t *testing.T) {
		s := newShop(t)
		s.env = append(s.env, "FLAKEWARDEN_DB=flakes.db")
		out, exit := s.run(".", "lock=1 shelf=1", "sh", "-c", "go test "+testenv.RaceFlag()+" -vet=off -json ./cart ./stock | cat >tests.txt; cat tests.txt")
		require.Zero(t, exit)
		assert.NotContains(t, out, `"Action":"fail"`)
		assert.FileExists(t, filepath.Join(s.Dir, "flakes.db"))
	})
}

func TestSetup(t *testing.T) {
	start := newShop(t).compile("server")

	s := newShop(t)
	out, exit := start(s, "serve=3")
	require.Zero(t, exit, out)
	assert.Equal(t, 4, s.called("setup"), "once for each attempt")
	assert.Equal(t, "linux", s.verdicts()["TestServe"].Variant)

	out, exit = start(newShop(t), "serve=1 leak=9")
	assert.Equal(t, 1, exit, "a check after the tests still counts\n%s", out)
	assert.Contains(t, out, "a goroutine leaked")

	s = newShop(t)
	s.env = append(s.env, "SETUP=around")
	out, exit = start(s, "")
	assert.Zero(t, exit, out)
	assert.Equal(t, 1, s.called("serve"))
	assert.Contains(t, out, "give its set-up to flaketest.WithSetup")
}

func TestJSONAgreesWithTheExitCode(t *testing.T) {
	s := newShop(t)
	out, exit := s.goTest("pen=1 panic=1 lock=1", "-json", "./cart")
	require.Zero(t, exit, out)
	ends := map[string][]string{}
	for line := range strings.Lines(out) {
		var event struct{ Action, Test string }
		require.NoError(t, json.Unmarshal([]byte(line), &event), line)
		if event.Action == "pass" || event.Action == "fail" || event.Action == "skip" {
			ends[event.Test] = append(ends[event.Test], event.Action)
		}
	}
	assert.Len(t, ends, 14, "each test, and the package")
	for test, actions := range ends {
		assert.Equal(t, []string{"pass"}, actions, test)
	}

	run, err := gotest.Read(t.Context(), strings.NewReader(out))
	require.NoError(t, err)
	assert.Empty(t, run.Incomplete)
	assert.Contains(t, run.Failed(), evidence.Test{Suite: "example.com/shop/cart", Name: "TestLock"}, "the flake stays on record")

	out, exit = s.goTest("total=9", "-json", "./cart")
	assert.Equal(t, 1, exit)
	run, err = gotest.Read(t.Context(), strings.NewReader(out))
	require.NoError(t, err)
	assert.Equal(t, []evidence.Test{{Suite: "example.com/shop/cart", Name: "TestTotal"}}, run.Failed())
	assert.Empty(t, run.Incomplete)
}

func TestCoverageIsWholeAfterAPanic(t *testing.T) {
	s := newShop(t)
	out, exit := s.goTest("panic=1", "-coverprofile=cover.out", "./cart")
	require.Zero(t, exit, out)
	assert.Contains(t, out, "coverage: 100.0% of statements")
	out, _ = s.run(".", "", "go", "tool", "cover", "-func=cover.out")
	assert.Regexp(t, `Tax\s+100.0%`, out)
}

func TestOnlyAPassThatNeededNoVerdictIsCached(t *testing.T) {
	s := newShop(t)
	calls := t.TempDir()
	goTest := func() string {
		out, exit := s.run(".", "shelf=1", "env", "CALLS="+calls, "go", "test", testenv.RaceFlag(), "-vet=off", "./stock")
		require.Zero(t, exit, out)
		return out
	}
	assert.NotContains(t, goTest(), "(cached)", "it flakes")
	assert.NotContains(t, goTest(), "(cached)", "it passes")
	assert.Contains(t, goTest(), "(cached)")
}

func TestARaceIsADefectThoughARetryPasses(t *testing.T) {
	if testenv.RaceFlag() != "-race=true" {
		t.Skip("needs -race")
	}
	s := newShop(t)
	out, exit := s.goTest("race=1", "./cart")
	assert.Equal(t, 1, exit, out)
	assert.Contains(t, out, "--- FAIL: TestRace")
	assert.Contains(t, out, "WARNING: DATA RACE")
	assert.Equal(t, evidence.RealDefect, s.verdicts()["TestRace"].Label)
}
