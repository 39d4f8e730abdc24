//go:build unix

package rerun

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

const (
	vitestProgram = "node_modules/.bin/vitest"
	vitestHead    = `import { describe, expect, test } from "vitest"; import fs from "fs";
const once = () => expect(fs.mkdirSync("once", { recursive: true }) ? "held" : "free").toBe("free");
`
	vitestFlaky = vitestHead + `test("a", once);`
)

func vitestConfig(settings string) string {
	return `export default { cacheDir: ".cache", test: { ` + settings + ` } }`
}

func TestVitest(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	for name, c := range map[string]struct {
		tests, args, want, incomplete string
	}{
		"bail":            {vitestFlaky + `test("b", () => {})`, "--bail 1 run", "-a0 +b0 +a1", ""},
		"related":         {vitestFlaky, "related a.test.js", "-a0 +a1", ""},
		"unhandled error": {vitestFlaky + `test("b", () => { Promise.reject(new Error("lost")) })`, "", "-a0 +b0 +a1", "outside any test (lost)"},
		"does not parse":  {"test(", "", "-0", "a.test.js failed outside its tests"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := nodeProject(t, map[string]string{"a.test.js": c.tests, "vitest.config.mjs": vitestConfig("")})
			run, _ := runIn(t, dir, Options{Retries: 1}, append([]string{vitestProgram}, strings.Fields(c.args)...)...)
			assert.Equal(t, c.want, trace(run))
			assert.Contains(t, run.Incomplete, c.incomplete)
			assert.Equal(t, c.incomplete == "", exitCode(t, run) == 0, run.Incomplete)
		})
	}

	t.Run("installed outside the project", func(t *testing.T) {
		t.Parallel()
		dir := folder(t, map[string]string{"a.test.js": `test("a", () => {})`})
		run, log := runIn(t, dir, Options{}, testenv.NodeModules(t)+"/.bin/vitest", "run", "--globals")
		assert.Equal(t, "+a0", trace(run), log)
	})

	t.Run("a file with no tests is not lost", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{
			"a.test.js": vitestHead + `test("a", () => { throw new Error("wrong") })`, "cases.test.js": "export const cases = []",
			"vitest.config.mjs": vitestConfig("passWithNoTests: true"),
		})
		run, _ := runIn(t, dir, Options{Retries: 1, Stages: 1}, vitestProgram, "run")
		assert.Equal(t, "-a0 -a1", trace(run))
		assert.Empty(t, run.Incomplete)
	})

	t.Run("keeps the project's reporters and coverage", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{
			"a.test.js": `import { late } from "./lib.js"; ` + vitestHead + `test("a", () => { once(); late() })`,
			"lib.js":    "export function late() {\n  return 1\n}\nexport function unused() {\n  return 2\n}\n",
			"own.mjs":   `export default class { constructor(o) { this.o = o } onInit() { console.log(this.o.word) } }`,
			"vitest.config.mjs": vitestConfig(`reporters: ["verbose", ["junit", { outputFile: "r.xml" }], ["./own.mjs", { word: "mine" }]], ` +
				`coverage: { include: ["lib.js"], reporter: ["lcovonly"], thresholds: { lines: 90 } }`),
		})
		run, log := runIn(t, dir, Options{}, vitestProgram, "run", "--coverage")
		assert.Equal(t, "-a0 +a1", trace(run))
		assert.Contains(t, run.Incomplete, "coverage is below")
		assertAsTriaged(t, run, dir, "r.xml")
		assert.Equal(t, 2, strings.Count(log, "mine\n"))
		assert.Contains(t, read(t, dir, "coverage/lcov.info"), "DA:2,0")
	})

	t.Run("reads its own retries", func(t *testing.T) {
		t.Parallel()
		const tests = vitestHead + `describe("d", () => { test("a", once) })`
		dir := nodeProject(t, map[string]string{"a.test.js": tests, "vitest.config.mjs": vitestConfig("retry: 2")})
		run, _ := runIn(t, dir, Options{}, vitestProgram)
		assert.Equal(t, "-d > a0 +d > a0", trace(run))
		assert.Equal(t, 0, exitCode(t, run), run.Incomplete)

		dir = nodeProject(t, map[string]string{"a.test.js": tests, "vitest.config.mjs": vitestConfig("")})
		runIn(t, dir, Options{}, vitestProgram, "--reporter", "junit", "--outputFile=r.xml")
		assertAsTriaged(t, run, dir, "r.xml")
	})

	t.Run("repeats the order", func(t *testing.T) {
		t.Parallel()
		// The last test of the last file fails, once. Vitest would then start with that file.
		const logged = vitestHead + `describe.shuffle("d", () => { for (const n of "123456") test(n, ({ task }) => {
  fs.appendFileSync("order.log", task.file.name + n + " ");
  if (fs.readFileSync("order.log", "utf8").trim().split(" ").length == 12) throw new Error("last");
}) })`
		dir := nodeProject(t, map[string]string{"a.test.js": logged, "b.test.js": logged, "vitest.config.mjs": vitestConfig("")})
		run, _ := runIn(t, dir, Options{}, vitestProgram, "--no-file-parallelism")
		assert.Equal(t, 0, exitCode(t, run), run.Incomplete)
		assertSameOrder(t, dir)
	})

	t.Run("narrows a rerun among projects", func(t *testing.T) {
		t.Parallel()
		dir := nodeProject(t, map[string]string{
			"x/a.test.js":          vitestHead + `describe("d (1)", () => { test("a", () => {}) }); test("b", () => {})`,
			"y/c.test.js":          vitestHead + `test("c", () => {})`,
			"x/vitest.config.mjs":  vitestConfig(""),
			"y/vitest.config.mjs":  vitestConfig(""),
			"vitest.config.mjs":    vitestConfig(`projects: ["x", "y"]`),
			"vitest.workspace.mjs": `export default ["x", "y"]`,
		})
		p := newProject(t, dir, vitestProgram, "run", "--shard=1/1", "test.js")
		test := evidence.Result{Test: p.tests("d (1) > a")[0]}
		assert.Equal(t, "x/a.test.js", test.Suite)
		for scope, want := range map[Scope]string{Suites: "+d (1) > a1 +b1", Alone: "+d (1) > a1 ~b1"} {
			job := Job{Stage: evidence.StageRetry, Scope: scope, Tests: []evidence.Result{test}, first: p.bench.whole}
			out, err := p.bench.execute(t.Context(), job)
			require.NoError(t, err)
			assert.Equal(t, want, trace(out.Run), out.log)
		}
	})
}
