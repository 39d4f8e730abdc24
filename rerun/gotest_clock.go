package rerun

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// shiftedNow wraps the toolchain's time.Now. The shift comes from the
// environment, so that one build of the standard library serves every shift.
// A time with no monotonic reading is testing/synctest's, and stays as it is.
const shiftedNow = `package time

import "syscall"

var shiftSeconds = func() int64 {
	s, _ := syscall.Getenv("FLAKEWARDEN_CLOCK_SHIFT")
	d, _ := ParseDuration(s)
	return int64(d / Second)
}()

func shift(t Time) Time {
	if t.wall&hasMonotonic != 0 {
		t.addSec(shiftSeconds)
	}
	return t
}
`

// shiftClock gives the command an overlay of package time. Go reads the clock
// without libc, so libfaketime has no hold on it.
func (g *goTest) shiftClock(ctx context.Context, job Job, c *Command, overlay goOverlay) error {
	root, err := g.overlayRoot(ctx, job, c)
	if err != nil {
		return fmt.Errorf("%w: find Go's source: %w", errFixedClock, err)
	}
	folder := filepath.Join(root, "src", "time")
	source, err := os.ReadFile(filepath.Join(folder, "time.go"))
	if err != nil {
		return fmt.Errorf("%w: %w", errFixedClock, err)
	}
	before, after, found := strings.Cut(string(source), "\nfunc Now() Time {")
	if !found {
		return fmt.Errorf("%w: this Go defines time.Now in an unknown way", errFixedClock)
	}
	shifted := "\nfunc Now() Time { return shift(trueNow()) }; func trueNow() Time {"
	overlay[filepath.Join(folder, "time.go")] = before + shifted + after
	overlay[filepath.Join(folder, "shifted.go")] = shiftedNow
	c.Env, c.ShiftsClock = append(c.Env, "FLAKEWARDEN_CLOCK_SHIFT="+job.Shift.String()), true
	return nil
}

// overlayRoot returns a GOROOT whose files may be replaced. Those of a toolchain
// that Go downloaded into its module cache may not, except under another name.
func (g *goTest) overlayRoot(ctx context.Context, job Job, c *Command) (string, error) {
	root, err := g.ask(ctx, job, "env", "GOROOT")
	if err != nil {
		return "", err
	}
	cache, err := g.ask(ctx, job, "env", "GOMODCACHE")
	if err != nil || !strings.HasPrefix(root, cache+string(filepath.Separator)) {
		return root, err
	}
	link := filepath.Join(job.Scratch, "goroot")
	program := slices.IndexFunc(c.Args, func(word string) bool { return programName(word) == "go" })
	c.Args[program] = filepath.Join(link, "bin", "go")
	c.Env = append(c.Env, "GOROOT="+link, "GOTOOLCHAIN=local")
	return link, os.Symlink(root, link)
}
