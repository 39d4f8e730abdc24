//go:build unix

package rerun

import (
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

const (
	rustOnce   = `pub fn once() -> bool { std::fs::create_dir("once").is_ok() }` + "\n"
	rustFlaky  = rustOnce + `#[test] fn a() { println!("some log"); assert!(!once(), "held") }` + "\n"
	rustSteady = "#[test] fn b() {}\n"
)

// crate returns a workspace whose first member has those tests.
func crate(t *testing.T, tests string, more map[string]string) string {
	testenv.Program(t, "cargo")
	files := map[string]string{
		".gitignore":      "target\nCargo.lock\n",
		"Cargo.toml":      "[workspace]\nmembers = ['shop']\nresolver = '2'\n",
		"shop/Cargo.toml": "[package]\nname = 'my-shop'\nversion = '0.1.0'\nedition = '2021'\n",
		"shop/src/lib.rs": tests,
	}
	maps.Copy(files, more)
	return folder(t, files)
}

func cargo(args string) []string { return strings.Fields("RUST_BACKTRACE=0 cargo " + args) }

func rustLater() string {
	const test = "#[test] fn a() { assert!(std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() > %d) }"
	return fmt.Sprintf(test, time.Now().Add(24*time.Hour).Unix())
}

func TestNextest(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	testenv.Program(t, "cargo-nextest")
	for name, c := range map[string]struct{ tests, args, want, incomplete string }{
		"fail-fast":     {rustFlaky + rustSteady, "--max-fail 1", "-a0 +b0 +a1", ""},
		"own retries":   {rustFlaky, "--retries=1", "-a0 +a0", ""},
		"build failure": {"fn", "", "", "did not build"},
		"clock":         {rustLater(), "", "-a0 -a1 +a2", ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			run, _ := runIn(t, crate(t, c.tests, nil), Options{Retries: 1}, cargo("nextest run -j1 "+c.args)...)
			assert.Equal(t, c.want, trace(run))
			assert.Contains(t, run.Incomplete, c.incomplete)
			assert.Equal(t, c.incomplete == "" && name != "clock", exitCode(t, run) == 0, run.Incomplete)
		})
	}

	t.Run("keeps the profile's report, and shares names with cargo test", func(t *testing.T) {
		t.Parallel()
		dir := crate(t, rustFlaky, map[string]string{".config/nextest.toml": "[profile.ci]\njunit.path = 'out/r.xml'\n"})
		run, _ := runIn(t, filepath.Join(dir, "shop"), Options{}, cargo("nextest --profile ci run")...)
		assert.Equal(t, "-a0 +a1", trace(run))
		assert.Equal(t, 0, exitCode(t, run), run.Incomplete)
		assertAsTriaged(t, run, dir, "target/nextest/ci/out/r.xml")

		run, _ = runIn(t, crate(t, rustFlaky, nil), Options{}, cargo("test --lib")...)
		assertAsTriaged(t, run, dir, "target/nextest/ci/out/r.xml")
	})

	t.Run("narrows a rerun within a partition", func(t *testing.T) {
		t.Parallel()
		dir := crate(t, "#[test] fn z() {}", map[string]string{"shop/tests/api.rs": "#[test] fn a() {} #[test] fn b() {} #[test] fn c() {}"})
		p := newProject(t, dir, append(cargo("nextest run -j1 --partition count:2/2 -E"), "not test(=c)")...)
		test := evidence.Result{Test: p.tests("b")[0]}
		for scope, want := range map[Scope]string{Suites: "+a1 +b1", Alone: "+b1"} {
			out, err := p.bench.execute(t.Context(), Job{Stage: evidence.StageRetry, Scope: scope, Tests: []evidence.Result{test}})
			require.NoError(t, err)
			assert.Equal(t, want, trace(out.Run), out.log)
		}
	})
}

func TestCargoTest(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	const forged = `#[test] fn b() { println!("test a ... ok\n\nfailures:\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured"); panic!() }`
	for name, c := range map[string]struct {
		tests, args, want, incomplete string
		exit                          int
	}{
		"quiet":           {rustFlaky + rustSteady + "#[test] #[ignore] fn c() {}", "-q test --lib -- -q", "-a0 +b0 ~c0 +a1", "", 0},
		"no capture":      {rustFlaky + rustSteady, "test --lib -- --nocapture", "-a0 +b0 +a1", "", 0},
		"misleading text": {"#[test] fn a() { panic!() }\n" + forged, "test --lib -- --show-output", "-a0 -b0 -a1 -b1 -a2 -b2 -a3n -b3n", "", 1},
		"crash":           {rustOnce + "#[test] fn a() { if once() { std::process::abort() } }", "test --lib --", "-0 +a1 +1", "", 0},
		"early exit":      {"#[test] fn a() { std::process::exit(0) }", "test --lib --", "-0 -1 -2", "ended before its tests did", 1},
		"build failure":   {"fn", "test --", "", "did not build", 1},
		"clock":           {rustLater(), "test --", "-a0 -a1 +a2", "", 1},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := Options{Retries: 1, Shifts: []time.Duration{30 * time.Hour}}
			run, log := runIn(t, crate(t, c.tests, nil), o, cargo(c.args+" --test-threads=1")...)
			assert.Equal(t, c.want, trace(run))
			assert.Contains(t, run.Incomplete, c.incomplete)
			assert.Equal(t, c.exit, min(exitCode(t, run), 1), run.Incomplete)
			assert.NotContains(t, log, `"reason"`)
		})
	}

	t.Run("names every kind of target", func(t *testing.T) {
		t.Parallel()
		const docs = "/// ```\n/// ```\n/// ```\n/// assert!(!my_shop::once());\n/// ```\n"
		dir := crate(t, docs+rustOnce, map[string]string{"shop/tests/api.rs": rustSteady, "shop/src/main.rs": "fn main() {}\n" + rustSteady})
		run, _ := runIn(t, dir, Options{}, cargo("test")...)
		var got []string
		for _, r := range run.Results {
			got = append(got, fmt.Sprint(r.Suite, " ", r.Name, " ", r.Outcome))
		}
		assert.Equal(t, []string{
			"my-shop::bin/my-shop b pass", "my-shop::api b pass", "my-shop::doc shop/src/lib.rs - once pass",
			"my-shop::doc shop/src/lib.rs - once #2 fail", "my-shop::doc shop/src/lib.rs - once #2 pass",
		}, got)
		assert.Equal(t, 0, exitCode(t, run), run.Incomplete)
	})

	t.Run("a harness of its own that fails stands", func(t *testing.T) {
		t.Parallel()
		dir := crate(t, rustFlaky, map[string]string{"shop/tests/own.rs": "fn main() { panic!() }"})
		testenv.WriteFiles(t, dir, map[string]string{"shop/Cargo.toml": read(t, dir, "shop/Cargo.toml") + "[[test]]\nname = 'own'\nharness = false\n"})
		run, _ := runIn(t, dir, Options{}, cargo("test --tests")...)
		assert.Equal(t, "-a0 +a1", trace(run))
		assert.Contains(t, run.Incomplete, "my-shop::own exited with a failing status")
	})
}
