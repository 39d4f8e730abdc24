package rerun

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/goout"
)

// goTest drives `go test`.
type goTest struct {
	commandLine
	given      [][]string        // the flags of the go command, each with its value
	flags      []string          // the same, with a seed for any shuffle
	values     map[string]string // the same by name, with those of $GOFLAGS
	packages   []string
	rest       []string   // for the test binary
	pinnedRest []string   // the same, with a seed for any shuffle
	front      *gotestsum // what starts it, if anything does. Experiments do without.
}

var (
	goOutputFlags = strings.Fields("coverprofile cpuprofile memprofile blockprofile mutexprofile trace o")
	goValueFlags  = append(strings.Fields(`C p asmflags buildmode compiler gccgoflags gcflags installsuffix ldflags
		mod modfile overlay pgo pkgdir tags toolexec covermode coverpkg exec vet bench benchtime blockprofilerate
		count cpu fuzz fuzztime fuzzminimizetime list memprofilerate mutexprofilefraction outputdir parallel run
		shuffle skip timeout`), goOutputFlags...)
	goSwitches = strings.Fields(`a n race msan asan cover v work x buildvcs json linkshared modcacherw trimpath c
		artifacts benchmem failfast fullpath short`)
)

func newGoTest(line commandLine) (Runner, error) {
	g, err := parseGoTest(line)
	if err != nil {
		return nil, err
	}
	return g, nil
}

func parseGoTest(line commandLine) (*goTest, error) {
	g := &goTest{commandLine: line, values: map[string]string{}}
	for flag := range strings.FieldsSeq(line.goFlags()) {
		name, value, _ := splitGoFlag(flag)
		g.values[name] = value
	}
	for args := line.args; len(args) > 0; {
		name, value, complete := splitGoFlag(args[0])
		words := 1
		switch {
		case name == "args", args[0] == "--":
			words = len(args)
			g.rest = append(g.rest, args...)
		case name == "" && len(g.rest) == 0:
			g.packages = append(g.packages, args[0])
		case slices.Contains(goValueFlags, name) || slices.Contains(goSwitches, name):
			if !complete && len(args) > 1 && slices.Contains(goValueFlags, name) {
				words, value = 2, args[1]
			}
			g.given, g.values[name] = append(g.given, args[:words]), value
		default:
			g.rest = append(g.rest, args[0])
		}
		args = args[words:]
	}
	if g.on("c") || g.on("n") || g.values["list"] != "" || hasAny(g.rest, "-h", "-help", "--help") {
		return nil, ErrUnknownRunner // It runs no tests.
	}
	g.flags = slices.Concat(g.given...)
	if g.values["shuffle"] == "on" {
		g.flags = append(g.flags, pinShuffle([]string{"-shuffle=on"})...)
	}
	g.pinnedRest = pinShuffle(g.rest)
	return g, nil
}

// pinShuffle gives -shuffle=on a seed: the order has to be known for the tests to be repeated as they ran.
func pinShuffle(words []string) []string {
	words = slices.Clone(words)
	seed := strconv.FormatInt(time.Now().UnixNano(), 10)
	for i, word := range words {
		switch name, value, hasValue := splitGoFlag(word); {
		case name != "shuffle":
		case value == "on":
			words[i] = strings.TrimSuffix(word, "on") + seed
		case !hasValue && i+1 < len(words) && words[i+1] == "on":
			words[i+1] = seed
		}
	}
	return words
}

// shuffleSeed returns the seed that the command is given, if any.
func (g *goTest) shuffleSeed() string {
	seed := goFlagValue(slices.Concat(g.flags, g.pinnedRest), "shuffle")
	return strings.TrimPrefix(cmp.Or(seed, g.values["shuffle"]), "off")
}

// goFlagValue returns the last value that the words give a flag which needs one.
func goFlagValue(words []string, flag string) (last string) {
	for i, word := range words {
		if name, value, hasValue := splitGoFlag(word); name == flag && hasValue {
			last = value
		} else if name == flag && i+1 < len(words) {
			last = words[i+1]
		}
	}
	return last
}

// goFlags returns GOFLAGS, from the environment or else as `go env -w` saved it. Asking go would take longer.
func (c commandLine) goFlags() string {
	if flags := c.getenv("GOFLAGS"); flags != "" {
		return flags
	}
	settings, _ := os.UserConfigDir()
	saved, _ := os.ReadFile(cmp.Or(c.getenv("GOENV"), filepath.Join(settings, "go", "env"))) // Most have none.
	for line := range strings.Lines(string(saved)) {
		if flags, ok := strings.CutPrefix(line, "GOFLAGS="); ok {
			return strings.TrimSpace(flags)
		}
	}
	return ""
}

// withoutGoCache returns the setting that turns the test cache off for any go test that the command starts.
func (c commandLine) withoutGoCache() []string {
	if flags := c.goFlags(); !strings.Contains(flags, "count=") {
		return []string{"GOFLAGS=" + strings.TrimSpace(flags+" -count=1")}
	}
	return nil
}

// splitGoFlag returns an empty name for a word that is no flag, and "true" for a flag with no value.
func splitGoFlag(word string) (name, value string, hasValue bool) {
	if !strings.HasPrefix(word, "-") {
		return "", "", false
	}
	name, value, hasValue = strings.Cut(strings.TrimPrefix(strings.TrimLeft(word, "-"), "test."), "=")
	if !hasValue {
		value = "true"
	}
	return name, value, hasValue
}

func (g *goTest) on(name string) bool {
	on, _ := strconv.ParseBool(g.values[name])
	return on
}

func (g *goTest) Command(ctx context.Context, job Job) (Command, error) {
	flags, packages := append(slices.Clone(g.flags), "-json"), g.packages
	if job.Stage != evidence.StageFirst {
		flags = append(flags, g.rerunFlags(job)...)
	}
	if job.Scope != All && len(packages) > 0 && !strings.HasSuffix(packages[0], ".go") {
		packages = slices.DeleteFunc(job.suites(), func(name string) bool { return strings.HasPrefix(name, "-") })
	}
	c := g.command(nil)
	overlayFlags, err := g.addOverlay(ctx, job, &c)
	if err != nil {
		return c, err
	}
	flags = append(flags, overlayFlags...)
	if g.front != nil {
		return g.front.wrap(job, c, flags, packages, g.pinnedRest), nil
	}
	c.Args = slices.Concat(c.Args, flags, packages, g.pinnedRest)
	streams := len(g.packages) == 0 || g.values["bench"]+g.values["fuzz"] != ""
	c.Show = goout.Printer{Raw: g.on("json"), Verbose: g.on("v"), Streams: streams}.Show
	return c, nil
}

// addOverlay gives the command the sources that move its clock and keep its seeds, if it needs any.
func (g *goTest) addOverlay(ctx context.Context, job Job, c *Command) (flags []string, err error) {
	overlay := goOverlay{}
	if job.repeatsOrder() {
		err = g.keepGinkgoSeeds(ctx, job, overlay)
	}
	if err == nil && job.Shift != 0 {
		err = g.shiftClock(ctx, job, c, overlay)
	}
	if err == nil && job.pin != "" {
		err = g.pinSource(ctx, job, c, overlay)
	}
	if err != nil || len(overlay) == 0 {
		return nil, err
	}
	flag, err := overlay.apply(g.values["overlay"], job, c)
	if err != nil && job.Shift != 0 {
		err = fmt.Errorf("%w: %w", errFixedClock, err)
	}
	return []string{flag}, err
}

// rerunFlags follow the user's, and so override them.
func (g *goTest) rerunFlags(job Job) []string {
	// Any -count turns the cache off.
	flags := []string{"-count=" + cmp.Or(g.values["count"], "1"), "-failfast=false"}
	if job.Stage > evidence.StageRetry {
		flags = append(flags, "-vet=off") // It has had its say, even of packages that -failfast kept from the first run.
	}
	for _, name := range goOutputFlags {
		if g.values[name] != "" {
			flags = append(flags, "-"+name+"="+job.Scratch+"/"+strings.Replace(name+".out", "o.out", "bin/", 1))
		}
	}
	if job.isRemote() && g.values["shuffle"] != "" {
		flags = append(flags, "-shuffle=off")
	}
	if job.Scope == Alone {
		flags = append(flags, "-run="+goPattern(job.Tests[0].Name))
	}
	if len(job.Skip) > 0 {
		flags = append(flags, "-skip="+goSkipPattern(g.values["skip"], job.Skip))
	}
	return flags
}

// goSkipPattern adds tests to the user's own pattern, which may be empty.
func goSkipPattern(own string, tests []evidence.Test) string {
	patterns := []string{own}
	for _, test := range tests {
		patterns = append(patterns, goPattern(test.Name))
	}
	return strings.TrimPrefix(strings.Join(patterns, "|"), "|")
}

// goPattern matches one test exactly: go test matches each level of a name by itself.
func goPattern(name string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

func (g *goTest) Read(ctx context.Context, job Job, out Output) Report {
	read := readGoEvents
	if g.front != nil {
		read = g.front.read
	}
	r := read(ctx, out, g.failsFast(job))
	r.shuffle = g.shuffleSeed()
	if len(out.Reports) > 0 && (len(r.Run.Failed()) > 0 || out.Status != 0 || job.Stage != evidence.StageFirst) {
		r.seeds = goSeeds(out.Reports[0], ginkgoSeed)
	}
	return r
}

func (g *goTest) failsFast(job Job) bool {
	return job.Stage == evidence.StageFirst && g.on("failfast") || hasFailFast(g.rest)
}

func hasFailFast(words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		name, value, _ := splitGoFlag(word)
		return name == "failfast" && value != "false"
	})
}

// ask returns what another subcommand of the same go prints.
func (g *goTest) ask(ctx context.Context, job Job, subcommand ...string) (string, error) {
	return g.output(ctx, job.Dir, slices.Concat(g.head[:len(g.head)-1], subcommand))
}

// askList returns what go list prints, under the command's own folder and build tags.
func (g *goTest) askList(ctx context.Context, job Job, args ...string) (string, error) {
	list := []string{"list", "-e", "-tags=" + g.values["tags"]}
	if dir := g.values["C"]; dir != "" {
		list = slices.Insert(list, 1, "-C", dir)
	}
	return g.ask(ctx, job, append(list, args...)...)
}
