//go:build unix

// Command bench measures flakewarden's speed and size beside its peers, in one
// run, and prints each figure with its target. From a clone:
//
//	go run ./eval/bench
//
// It exits with 1 if a target is missed. docs/performance.md describes the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
)

const gotestsumModule = "gotest.tools/gotestsum@v1.13.0"

// bench holds the settings, and what the parts share.
type bench struct {
	out                    io.Writer
	dir                    string // for all that the benchmark writes
	flakewarden, gotestsum string
	input, postgresBin     string
	repeat, history        int
	missed                 int
}

type part struct {
	name string
	run  func(context.Context) error
}

func (b *bench) parts() []part {
	return []part{
		{"triage", b.againstGotestsum}, {"junit", b.againstGoJUnit}, {"storage", b.storage}, {"age", b.age},
		{"tests", b.moreTests}, {"failures", b.moreFailures}, {"signatures", b.moreSignatures},
		{"traces", b.longTraces}, {"flakes", b.moreFlakes}, {"top", b.top}, {"pages", b.pages}, {"replay", b.replay},
		{"postgres", b.crowdedPostgres},
	}
}

func main() {
	if len(os.Args) > 2 && os.Args[1] == launchArg {
		os.Exit(launch(os.Args[2:]))
	}
	b := &bench{out: os.Stdout}
	flag.StringVar(&b.flakewarden, "flakewarden", "", "the `program` to measure (default: built from this clone)")
	flag.StringVar(&b.gotestsum, "gotestsum", "", "the peer `program` (default: built from "+gotestsumModule+")")
	flag.StringVar(&b.input, "input", "",
		"a `folder` with big.json and big.xml, for the parts triage and junit (default: generated)")
	flag.StringVar(&b.postgresBin, "postgres-bin", "", "the `folder` of initdb and pg_ctl (default: ask pg_config)")
	flag.IntVar(&b.repeat, "repeat", 7, "how many times each command is timed")
	flag.IntVar(&b.history, "history", 200, "how many earlier runs the part triage has in the store")
	keep := flag.String("keep", "", "a new `folder` to leave the reports and stores in, for profiling")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "usage: bench [flags] [part...]\nparts:")
		for _, p := range b.parts() {
			fmt.Fprint(os.Stderr, " "+p.name)
		}
		fmt.Fprintln(os.Stderr)
		flag.PrintDefaults()
	}
	flag.Parse()

	if err := b.run(*keep, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(2)
	}
	os.Exit(min(b.missed, 1))
}

func (b *bench) run(keep string, chosen []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	for _, name := range chosen {
		if !slices.ContainsFunc(b.parts(), func(p part) bool { return p.name == name }) {
			return fmt.Errorf("there is no part %q; see -help", name)
		}
	}
	if b.repeat < 1 {
		return errors.New("-repeat must be at least 1")
	}
	if keep != "" {
		b.dir, err = keep, os.Mkdir(keep, 0o755)
	} else {
		b.dir, err = os.MkdirTemp("", "flakewarden-bench")
		if err == nil {
			defer os.RemoveAll(b.dir)
		}
	}
	if err != nil {
		return err
	}
	for _, path := range []*string{&b.dir, &b.input, &b.flakewarden} { // Commands run in b.dir.
		if *path != "" {
			*path, err = filepath.Abs(*path)
			if err != nil {
				return err
			}
		}
	}

	fmt.Fprintf(b.out, "%s/%s, %d cores, %s; medians of %d\n",
		runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), runtime.Version(), b.repeat)
	for _, p := range b.parts() {
		if len(chosen) == 0 || slices.Contains(chosen, p.name) {
			fmt.Fprintf(b.out, "\n%s\n", p.name)
			if err := p.run(ctx); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
		}
	}
	return nil
}

func (b *bench) path(name string) string { return filepath.Join(b.dir, name) }

// install builds the Go program unless *program names one already.
func (b *bench) install(ctx context.Context, program *string, name, source string) error {
	if *program != "" {
		return nil
	}
	cmd := exec.CommandContext(ctx, "go", "install", source)
	cmd.Env = append(os.Environ(), "GOBIN="+b.dir)
	*program = b.path(name)
	return quietly(cmd)
}

// quietly runs the command, whose output matters only if it fails.
func quietly(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, strings.TrimSpace(string(output)))
	}
	return nil
}

func (b *bench) atMost(what string, got, limit float64) {
	b.judge(what, got, "at most", limit, got <= limit)
}

func (b *bench) atLeast(what string, got, limit float64) {
	b.judge(what, got, "at least", limit, got >= limit)
}

func (b *bench) judge(what string, got float64, bound string, limit float64, met bool) {
	var verdict string
	if !met {
		verdict = "MISSED"
		b.missed++
	}
	fmt.Fprintf(b.out, "  %-52s %8.2f   %s %g: %s\n", what, got, bound, limit, cmp.Or(verdict, "met"))
}
