package rerun

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// Jest and Vitest are put under a condition by a set-up file. Its parts are a line each, so that
// a printed command can hold them.
const (
	// nodeFind walks a file's tree of tests, and does something at each step on the way to one of them.
	nodeFind = `const find = (list, path) => list.some((t, i) => { ` +
		`const hit = t.%[1]s ? find(t.%[1]s, path + t.name + %[2]q) : path + t.name == %[3]s; ` +
		`if (hit) { %[4]s } return hit }); `
	nodeSeed = `let seed = %d, x = seed * 1e6; Math.random = () => Math.abs(Math.sin(++x) * 1e6) %% 1; ` +
		`beforeEach(() => { x = seed++ * 1e6 }); `
	nodeClock = `const now = Date.now, shift = Date.parse(%q) - now(); Date.now = () => now() + shift; ` +
		`globalThis.Date = new Proxy(Date, { construct: (D, a, N) => Reflect.construct(D, a.length ? a : [D.now()], N) }); `
)

// nodeDialect is how a framework's tree of tests is spelled.
type nodeDialect struct {
	// children names the list in a block, and between joins names.
	children, between string
	// start calls find before the file's tests, and repeat makes the test t of list run so many times.
	start, repeat string
}

// setupFile returns the set-up that a condition needs, if any.
func (d nodeDialect) setupFile(test evidence.Test, c experiment.Condition) (source string) {
	var action string
	switch {
	case c.Times > 1:
		action = "if (!t." + d.children + ") " + fmt.Sprintf(d.repeat, c.Times)
	case c.Plain || !slices.ContainsFunc(c.With, func(t evidence.Test) bool { return t.Suite == test.Suite }):
	case c.Leads:
		action = "list.unshift(...list.splice(i, 1))"
	default:
		action = "list.push(...list.splice(i, 1))"
	}
	if action != "" {
		source = fmt.Sprintf(nodeFind, d.children, d.between, jsString(test.Name), action) + d.start
	}
	if c.Pin == evidence.Random {
		source += fmt.Sprintf(nodeSeed, c.Seed)
	}
	if !c.At.IsZero() {
		source += fmt.Sprintf(nodeClock, c.At.UTC().Format("2006-01-02T15:04:05Z"))
	}
	return strings.TrimSpace(source)
}

func jsString(s string) string {
	quoted, _ := json.Marshal(s) // A string always encodes.
	return string(quoted)
}

// selection returns the files of the condition's tests, and the flag that picks those out of them.
func (d nodeDialect) selection(test evidence.Test, c experiment.Condition) (files, flags []string) {
	const longestPattern = 30_000 // Linux takes no argument of over 128 KiB.
	var names []string
	for _, t := range append(slices.Clone(c.With), test) {
		parts := strings.Split(t.Name, d.between)
		for i, part := range parts {
			parts[i] = loosePattern(part)
		}
		names = append(names, strings.Join(parts, " "))
		if file := "./" + t.Suite; !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	if pattern := strings.Join(names, "|"); len(pattern) < longestPattern {
		flags = []string{"-t", "^ ?(" + pattern + ")$"}
	}
	return files, flags
}

// fileOrder returns an expression that sorts test files, with the test's own last or first.
func fileOrder(test evidence.Test, c experiment.Condition, path string) string {
	order := "a.%[1]s.endsWith(%[2]s) - b.%[1]s.endsWith(%[2]s)"
	if c.Leads {
		order = "b.%[1]s.endsWith(%[2]s) - a.%[1]s.endsWith(%[2]s)"
	}
	own := jsString("/" + strings.ReplaceAll(test.Suite, "../", ""))
	return "files.sort((a, b) => " + fmt.Sprintf(order, path, own) + ")"
}

// plainPath matches a path that Jest can take for a pattern.
var plainPath = regexp.MustCompile(`^\./\w[\w./-]*$`)

func (jest) sources() []evidence.Cause { return []evidence.Cause{evidence.Random} }

func (jest) canAccompany(_, _ evidence.Test) bool { return true }

func (j jest) recipe(ctx context.Context, b *bench, c experiment.Condition, dir string) (recipe, error) {
	dialect := nodeDialect{
		children: "children", between: " ",
		start: `beforeAll(() => { find(globalThis[Object.getOwnPropertySymbols(globalThis)` +
			`.find(s => s.description == "JEST_STATE_SYMBOL")].rootDescribeBlock.children, "") }); `,
		repeat: `list.splice(i, 1, ...Array.from({ length: %d }, () => ({ ...t, errors: [] })))`,
	}
	r := recipe{env: j.env, files: map[string]string{}, setsClock: true}
	args := j.parsed
	var files, flags []string
	if !c.Whole {
		args = args.without(jestSelection...).without("", "t", "testnamepattern", "randomize", "seed", "coverage")
		files, flags = dialect.selection(b.test, c)
		if slices.ContainsFunc(files, func(file string) bool { return !plainPath.MatchString(file) }) {
			flags = append(flags, "--runTestsByPath")
		}
		if b.whole.shuffle != "" {
			flags = append(flags, "--no-randomize")
		}
	}
	if len(files) > 1 {
		r.files["order.cjs"] = "module.exports = class { sort(files) { return " + fileOrder(b.test, c, "path") +
			" } cacheResults() {} }"
		args = args.without("testsequencer", "w", "maxworkers")
		flags = append(flags, "--runInBand", "--testSequencer="+dir+"/order.cjs")
	}
	if source := dialect.setupFile(b.test, c); source != "" {
		own, err := b.remember("set-up of "+b.test.Suite, func() ([]string, error) { return j.setupFiles(ctx, b) })
		if err != nil {
			return r, err
		}
		r.files["setup.cjs"] = source
		args = args.without("setupfilesafterenv")
		flags = slices.Concat(flags, []string{"--setupFilesAfterEnv"}, own, []string{dir + "/setup.cjs"})
	}
	r.args = slices.Concat(j.head, files, args.with(flags...))
	return r, nil
}

// setupFiles returns those of the test's project, which the flag for one more would replace.
func (j jest) setupFiles(ctx context.Context, b *bench) (files []string, err error) {
	shown, err := j.output(ctx, b.Dir, slices.Concat(j.head, j.parsed.with("--showConfig")))
	var doc struct {
		Configs []struct {
			RootDir            string
			SetupFilesAfterEnv []string
		}
	}
	if err == nil { // A launcher may print first.
		_, settings, _ := strings.Cut(shown, "{")
		err = json.NewDecoder(strings.NewReader("{" + settings)).Decode(&doc)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), unsupported("what needs a set-up file, since jest --showConfig failed"))
	}
	dir, _ := filepath.EvalSymlinks(b.Dir) // Jest gives real paths.
	longest := 0
	for _, project := range doc.Configs {
		if !strings.HasPrefix(filepath.Join(dir, b.test.Suite), project.RootDir) || len(project.RootDir) <= longest {
			continue
		}
		files, longest = nil, len(project.RootDir)
		for _, file := range project.SetupFilesAfterEnv {
			files = append(files, strings.Replace(file, project.RootDir, "<rootDir>", 1))
		}
	}
	return files, nil
}

func (vitest) sources() []evidence.Cause { return []evidence.Cause{evidence.Random} }

func (vitest) canAccompany(_, _ evidence.Test) bool { return true }

// vitestTally writes the outcome of each repeat, since Vitest reports them as one.
const vitestTally = `import { appendFileSync } from "node:fs"; ` +
	`let seen = 0; afterEach(({ task }) => { const n = task.result.errors?.length ?? 0; ` +
	`appendFileSync(%s, n > seen ? "F" : "."); seen = n }); `

func (v vitest) recipe(_ context.Context, b *bench, c experiment.Condition, dir string) (recipe, error) {
	dialect := nodeDialect{
		children: "tasks", between: " > ", repeat: "Object.assign(t, { repeats: %d - 1, retry: 0 })",
		start: `beforeAll(function () { find([...arguments].at(-1).tasks, "") }); `,
	}
	r := recipe{env: v.env, files: map[string]string{}, setsClock: true}
	args := v.parsed
	var files, flags []string
	if !c.Whole {
		args = args.without("", "t", "testnamepattern", "shard", "changed", "coverage", "sequence.seed")
		args = args.without("sequence.shuffle", "sequence.shuffle.tests", "sequence.shuffle.files")
		files, flags = dialect.selection(b.test, c)
		if b.whole.shuffle != "" {
			flags = append(flags, "--sequence.shuffle.tests=false", "--sequence.shuffle.files=false")
		}
	}
	// No flag adds a set-up file or a sequencer, but a reporter can.
	var changes string
	if len(files) > 1 {
		flags = append(flags, "--no-file-parallelism")
		changes = "v.config.sequence.sequencer = class { sort(files) { return " + fileOrder(b.test, c, "moduleId") + " } }; "
	}
	if source := dialect.setupFile(b.test, c); source != "" {
		if c.Times > 1 && dir != lineDir {
			source = fmt.Sprintf(vitestTally, jsString(dir+"/"+vitestRepeats)) + source
		}
		r.files["setup.mjs"] = `import { afterEach, beforeAll, beforeEach } from "vitest"; ` + source
		changes += `for (const p of v.projects) p.config.setupFiles.push(import.meta.dirname + "/setup.mjs")`
	}
	if changes != "" {
		r.files["reporter.mjs"] = "export default class { onInit(v) { " + changes + " } }"
		flags = append(flags, "--reporter=default", "--reporter="+dir+"/reporter.mjs")
	}
	if c.Whole {
		args, flags = args.without("run"), append(flags, "--run")
	} else {
		files = slices.Insert(files, 0, "run")
	}
	r.args = slices.Concat(v.head, files, args.with(flags...))
	return r, nil
}
