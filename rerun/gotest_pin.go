package rerun

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"
)

// Go takes no seed for its maps, its random values or its clock. So an experiment builds the
// standard library with a few edits, which make one of those follow a seed from the environment.

// pinnedRuntime keeps the seed. Each round of -count takes the next one.
const pinnedRuntime = `package runtime

import "internal/runtime/atomic"

var pin struct {
	source      string
	seed, draws uint64
	started     bool
}

func init() {
	for _, digit := range gogetenv("FLAKEWARDEN_SEED") {
		pin.seed = 10*pin.seed + uint64(digit-'0')
	}
	pin.source = gogetenv("FLAKEWARDEN_PIN")
}

func PinnedRound() {
	if pin.started {
		pin.seed++
	}
	pin.started = true
	atomic.Store64(&pin.draws, 0)
}

func PinnedCount(source string) (seed, draws uint64, pinned bool) {
	if pin.source != source {
		return 0, 0, false
	}
	return pin.seed, atomic.Xadd64(&pin.draws, 1), true
}

// PinnedDraw is SplitMix64.
func PinnedDraw(source string) (uint64, bool) {
	seed, draws, pinned := PinnedCount(source)
	z := (seed<<32 + draws) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31, pinned
}
`

const pinnedRandom = `package %s

import "runtime"

func pinnedDraw() (uint64, bool) { return runtime.PinnedDraw("random") }
`

// pinnedClock starts each seed at an instant of today, and at each reading ticks
// from 1 to 256 microseconds, by the seed. Durations stay true.
const pinnedClock = `package time

import "runtime"

func pinnedClock(sec int64, nsec int32) (int64, int32) {
	seed, draws, pinned := runtime.PinnedCount("clock")
	if !pinned {
		return sec, nsec
	}
	since := int64(seed)*1_618_033_989 + int64(draws)*1000<<(seed%9)
	return sec - sec%86400 + since/1e9, int32(since % 1e9)
}
`

// goEdit replaces text in the files of the standard library that a pattern matches.
type goEdit struct{ file, old, new string }

// apply reports whether any of the files had the text.
func (e goEdit) apply(library string, overlay goOverlay) (found bool) {
	files, _ := fs.Glob(os.DirFS(library), e.file) // The patterns are sound.
	for _, file := range files {
		place := filepath.Join(library, file)
		source, edited := overlay[place]
		if !edited {
			data, _ := os.ReadFile(place) // What cannot be read lacks the text.
			source = string(data)
		}
		if strings.Contains(source, e.old) && !strings.HasSuffix(file, "_test.go") {
			overlay[place], found = strings.ReplaceAll(source, e.old, e.new), true
		}
	}
	return found
}

func goPinEdits() []goEdit {
	after := func(file, text, added string) goEdit { return goEdit{file, text, text + added} }
	const draw = " if v, ok := pinnedDraw(); ok { return v };"
	return []goEdit{
		after("testing/testing.go", "for i := uint(0); i < *count; i++ {", " runtime.PinnedRound();"),
		after("runtime/rand.go", "func maps_rand() uint64 {",
			` if v, ok := PinnedDraw("unordered"); ok { return v };`),
		{"runtime/alg.go", "bootstrapRand()", "(uint64(i+1) * 0x9e3779b97f4a7c15)"},
		// The compiler gives a map on the stack its own seed, from a source that the runtime needs for other things.
		{"internal/runtime/maps/*.go", ", m.seed)", ", 0)"},
		after("math/rand/rand.go", "func (*runtimeSource) Int63() int64 {",
			" if v, ok := pinnedDraw(); ok { return int64(v & rngMask) };"),
		after("math/rand/rand.go", "func (*runtimeSource) Uint64() uint64 {", draw),
		after("math/rand/v2/rand.go", "runtimeSource) Uint64() uint64 {", draw),
		// A generator with a small seed is one that the test has fixed. Any other's came from the clock or the like.
		after("math/rand/rng.go", "type rngSource struct {", " free bool;"),
		after("math/rand/rng.go", "func (rng *rngSource) Seed(seed int64) {",
			" rng.free = uint64(seed) > 1<<30;"),
		after("math/rand/rng.go", "func (rng *rngSource) Uint64() uint64 {", " if rng.free {"+draw+"};"),
		after("crypto/internal/sysrand/rand.go", "func Read(b []byte) {",
			" if _, ok := pinnedDraw(); ok { for i := range b { v, _ := pinnedDraw(); b[i] = byte(v) }; return };"),
		after("time/time.go", "sec, nsec, mono := runtimeNow()", "; sec, nsec = pinnedClock(sec, nsec)"),
	}
}

// pinSource gives the command the overlay and the seed. One overlay serves all sources, so that it is built once.
func (g *goTest) pinSource(ctx context.Context, job Job, c *Command, overlay goOverlay) error {
	root, err := g.overlayRoot(ctx, job, c)
	if err != nil {
		return fmt.Errorf("find Go's source: %w", err)
	}
	place := func(file string) string { return filepath.Join(root, "src", filepath.FromSlash(file)) }
	for _, edit := range goPinEdits() {
		if !edit.apply(filepath.Join(root, "src"), overlay) {
			return unsupported("seeds for maps, random values and the clock, in this version of Go")
		}
	}
	overlay[place("runtime/pinned.go")], overlay[place("time/pinned.go")] = pinnedRuntime, pinnedClock
	for _, folder := range []string{"math/rand", "math/rand/v2", "crypto/internal/sysrand"} {
		overlay[place(folder+"/pinned.go")] = fmt.Sprintf(pinnedRandom, path.Base(strings.TrimSuffix(folder, "/v2")))
	}
	c.Env = append(c.Env, "FLAKEWARDEN_PIN="+string(job.pin), "FLAKEWARDEN_SEED="+strconv.Itoa(job.seed))
	return nil
}
