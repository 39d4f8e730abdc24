package rerun

import (
	"context"
	"fmt"
	"math/rand"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
	"github.com/flakewarden/flakewarden/rerun/internal/goout"
)

func (*goTest) sources() []evidence.Cause {
	return []evidence.Cause{evidence.Random, evidence.Unordered, evidence.Clock}
}

// canAccompany holds for the package's other tests, and for the subtests beside the test or beside one of its parents.
func (*goTest) canAccompany(test, other evidence.Test) bool {
	parent, isSubtest := other.Parent()
	if other.Suite != test.Suite || isWithin(test, other) {
		return false
	}
	return !isSubtest && strings.HasPrefix(other.Name, "Test") || isSubtest && isWithin(test, parent)
}

func (g *goTest) recipe(ctx context.Context, b *bench, c experiment.Condition, dir string) (recipe, error) {
	if c.Pin != "" && dir == lineDir {
		return recipe{}, unsupported("a seed in a line of go test")
	}
	r := recipe{env: g.env}
	if dir == lineDir && g.usesFlaketest(ctx, b) { // It would retry or excuse the failure that the line is to show.
		r.env = append(slices.Clone(r.env), goout.FlaketestOff)
	}
	var flags []string
	if !c.At.IsZero() && dir == lineDir {
		r.setup, r.setsClock = goClockSetup(c.At), true
		flags = append(flags, "-overlay="+dir+"/overlay.json")
	}
	if c.Whole {
		if g.values["count"] == "" {
			flags = append(flags, "-count=1")
		}
		r.args = slices.Concat(g.head, g.flagsWithout(), flags, g.packages, g.rest)
		return r, nil
	}
	flags = append(flags, "-count="+strconv.Itoa(max(c.Times, 1)))
	if len(c.With) > 0 || g.values["shuffle"] != "" {
		seed, err := g.seedFor(ctx, b, c)
		if err != nil {
			return r, err
		} else if seed != "off" || strings.Contains(g.goFlags(), "shuffle") {
			flags = append(flags, "-shuffle="+seed)
		}
	}
	var patterns []string
	for _, test := range append(slices.Clone(c.With), b.test) {
		patterns = append(patterns, goPattern(test.Name))
	}
	flags = append(flags, "-run", strings.Join(patterns, "|"))
	own := g.flagsWithout(append([]string{"count", "shuffle", "run", "failfast", "bench"}, goOutputFlags...)...)
	r.args = slices.Concat(g.head, own, flags, g.packageOf(b.test), g.rest)
	return r, nil
}

func (g *goTest) usesFlaketest(ctx context.Context, b *bench) bool {
	imports, _ := b.remember("imports of "+b.test.Suite, func() ([]string, error) { // On an error there are none.
		listed, err := g.askList(ctx, Job{Dir: b.Dir}, append([]string{"-deps", "-test"}, g.packageOf(b.test)...)...)
		return strings.Fields(listed), err
	})
	return slices.Contains(imports, "github.com/flakewarden/flakewarden/rerun/flaketest")
}

// flagsWithout returns the user's own flags, less the named ones.
func (g *goTest) flagsWithout(names ...string) (kept []string) {
	for _, flag := range g.given {
		if name, _, _ := splitGoFlag(flag[0]); !slices.Contains(names, name) {
			kept = append(kept, flag...)
		}
	}
	return kept
}

// packageOf returns the words that name the test's package alone.
func (g *goTest) packageOf(test evidence.Test) []string {
	isOne := len(g.packages) == 1 && !strings.Contains(g.packages[0], "...") && g.packages[0] != "all"
	if len(g.packages) == 0 || isOne || strings.HasSuffix(g.packages[0], ".go") || strings.HasPrefix(test.Suite, "-") {
		return g.packages
	}
	return []string{test.Suite}
}

// seedFor returns the first value of -shuffle, from the condition's on, that puts the test
// after all its companions, or before them. Go has no other way to order tests.
func (g *goTest) seedFor(ctx context.Context, b *bench, c experiment.Condition) (string, error) {
	const mostSeeds = 200_000
	if len(c.With) == 0 {
		return "off", nil
	}
	listed, err := b.remember("tests of "+b.test.Suite, func() ([]string, error) { return g.list(ctx, b) })
	if err != nil {
		return "", err
	}
	top := func(test evidence.Test) string { return strings.SplitN(test.Name, "/", 2)[0] }
	companions := map[string]bool{}
	for _, test := range c.With {
		companions[top(test)] = top(test) != top(b.test)
	}
	fits := func(order []string) bool {
		at := slices.Index(order, top(b.test))
		if at < 0 {
			return true
		}
		wrongSide := order[at+1:]
		if c.Leads {
			wrongSide = order[:at]
		}
		return !slices.ContainsFunc(wrongSide, func(name string) bool { return companions[name] })
	}
	if c.Shuffle == 0 && fits(listed) {
		return "off", nil
	}
	for i := range int64(mostSeeds) {
		if seed := c.Shuffle + i; seed != 0 && fits(goShuffle(listed, seed)) {
			return strconv.FormatInt(seed, 10), nil
		}
	}
	return "", unsupported("an order of so many tests")
}

// goShuffle returns the order that package testing gives the tests for a seed.
func goShuffle(tests []string, seed int64) []string {
	order := slices.Clone(tests)
	dice := rand.New(rand.NewSource(seed)) //nolint:gosec // It has to be the generator that package testing uses.
	dice.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return order
}

// list returns all tests of the package, in their order. One that does not build has none.
func (g *goTest) list(ctx context.Context, b *bench) ([]string, error) {
	own := g.flagsWithout(append([]string{"json", "v", "run", "skip", "shuffle"}, goOutputFlags...)...)
	args := slices.Concat([]string{"test"}, own, []string{"-vet=off", "-list=^Test"}, g.packageOf(b.test), g.rest)
	listed, _ := g.ask(ctx, Job{Dir: b.Dir}, args...) // The run that follows says what is wrong.
	isOther := func(line string) bool { return !strings.HasPrefix(line, "Test") || strings.ContainsAny(line, " \t") }
	return slices.DeleteFunc(strings.Split(listed, "\n"), isOther), context.Cause(ctx)
}

// goClockSetup returns shell commands that write an overlay in which the clock starts at that time.
func goClockSetup(at time.Time) []string {
	const now = `func Now() Time { t := trueNow(); t.addSec(%d - start); return t }; ` +
		`var start = trueNow().Unix(); func trueNow() Time {`
	return []string{
		`t=$(go env GOROOT)/src/time/time.go`,
		`sed ` + quote(`s/^func Now() Time {/`+fmt.Sprintf(now, at.Unix())+`/`) + ` "$t" >"$d"/time.go`,
		`printf '{"Replace":{"%s":"%s"}}' "$t" "$d"/time.go >"$d"/overlay.json`,
	}
}

// canReach reports whether a change to these files, by their absolute paths, can alter what the test does.
// Any file but Go's source may be read by it.
func (g *goTest) canReach(ctx context.Context, b *bench, changed []string) bool {
	args := append([]string{"-deps", "-test", "-f={{.Dir}}"}, g.packageOf(b.test)...)
	listed, err := g.askList(ctx, Job{Dir: b.Dir}, args...)
	if err != nil {
		return true
	}
	folders := map[string]bool{}
	for folder := range strings.Lines(listed) {
		resolved, _ := filepath.EvalSymlinks(strings.TrimSpace(folder)) // Git gives real paths.
		folders[resolved] = true
	}
	return slices.ContainsFunc(changed, func(file string) bool {
		return filepath.Ext(file) != ".go" || folders[filepath.Dir(file)] || strings.Contains(file, "testdata")
	})
}
