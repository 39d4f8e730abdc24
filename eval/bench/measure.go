//go:build unix

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"
)

// cost is what one piece of work took.
type cost struct {
	Wall, CPU float64 // seconds; CPU is 0 if not measured
	MiB       float64 // peak resident memory; 0 if not measured
}

// work is something to measure. It leaves its preparation out of the cost.
type work struct {
	name string
	do   func(context.Context) (cost, error)
}

// compare measures the two in turn, so that a change in the machine's load falls
// on both, and prints and returns their medians. The first round only warms caches.
func (b *bench) compare(ctx context.Context, first, second work) (cost, cost, error) {
	var costs [2][]cost
	for range b.repeat + 1 {
		for i, w := range []work{first, second} {
			c, err := w.do(ctx)
			if err != nil {
				return cost{}, cost{}, fmt.Errorf("%s: %w", w.name, err)
			}
			costs[i] = append(costs[i], c)
		}
	}
	return b.report(first.name, costs[0][1:]), b.report(second.name, costs[1][1:]), nil
}

func (b *bench) report(name string, costs []cost) cost {
	median := func(of func(cost) float64) float64 {
		var values []float64
		for _, c := range costs {
			values = append(values, of(c))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	c := cost{
		median(func(c cost) float64 { return c.Wall }),
		median(func(c cost) float64 { return c.CPU }),
		median(func(c cost) float64 { return c.MiB }),
	}
	fmt.Fprintf(b.out, "  %-52s %8.4f s wall", name, c.Wall)
	if c.CPU > 0 {
		fmt.Fprintf(b.out, " %8.3f s CPU", c.CPU)
	}
	if c.MiB > 0 {
		fmt.Fprintf(b.out, " %6.0f MiB", c.MiB)
	}
	fmt.Fprintln(b.out)
	return c
}

// ratios judges how much more got costs than base, in wall time and in CPU time.
func (b *bench) ratios(got, base cost, limit float64) {
	b.atMost("wall time, ratio", got.Wall/base.Wall, limit)
	b.atMost("CPU time, ratio", got.CPU/base.CPU, limit)
}

// launchArg has this program run and measure another. Linux counts a parent's
// memory in its child's peak, so the parent has to be a fresh, small process.
const launchArg = "-launch"

func launch(args []string) int {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stderr = os.Stderr
	start := time.Now()
	err := cmd.Run()
	wall := time.Since(start)
	// Exit codes 1 and 3 say that tests failed, as they are meant to.
	if state := cmd.ProcessState; state == nil || !slices.Contains([]int{0, 1, 3}, state.ExitCode()) {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	usage := cmd.ProcessState.SysUsage().(*syscall.Rusage)
	peak := float64(usage.Maxrss) / 1024
	if runtime.GOOS == "darwin" {
		peak /= 1024 // It counts bytes, not KiB.
	}
	if err := json.NewEncoder(os.Stdout).Encode(cost{wall.Seconds(), cpuSeconds(usage), peak}); err != nil {
		return 1
	}
	return 0
}

func cpuSeconds(usage *syscall.Rusage) float64 {
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
}

// environment has no CI variables.
func (b *bench) environment() []string { return []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.dir} }

// command measures a program that runs in the folder.
func (b *bench) command(ctx context.Context, dir string, args ...string) (c cost, err error) {
	self, err := os.Executable()
	if err != nil {
		return c, err
	}
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self, append([]string{launchArg}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = dir, b.environment(), &stderr
	output, err := cmd.Output()
	if err != nil {
		return c, fmt.Errorf("%w\n%s", err, &stderr)
	}
	return c, json.Unmarshal(output, &c)
}

// call measures a function of this process.
func call(do func() error) (cost, error) {
	runtime.GC()
	var before, after syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &before) // It cannot fail with these arguments.
	start := time.Now()
	err := do()
	wall := time.Since(start)
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &after)
	return cost{Wall: wall.Seconds(), CPU: cpuSeconds(&after) - cpuSeconds(&before)}, err
}
