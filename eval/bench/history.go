//go:build unix

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"time"

	"github.com/flakewarden/flakewarden/adapters/runfile"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

const (
	shortHistory, longHistory = 200, 2000
	historyTests              = 2000
	// outageRun fails every test.
	outageRun = 100
)

// livedRun returns the nth run of a project that builds every hour. One test in 50 flakes in one run
// of 50, and the first in one of three. A flake passes on retry.
func livedRun(n int) evidence.Run {
	random := rand.New(rand.NewPCG(uint64(n), 1))
	run := synth.Run(n, historyTests, 0)
	run.Time = time.Date(2026, 1, 1, n, 0, 0, 0, time.UTC)
	for i := range historyTests {
		r := &run.Results[i]
		switch retry := *r; {
		case n == outageRun:
			r.Outcome, r.Message = evidence.Fail, "connection refused"
		case i == 0 && random.IntN(3) == 0, i%50 == 0 && random.IntN(50) == 0:
			r.Outcome, r.Message = evidence.Fail, distinctMessage(i)
			run.Results = append(run.Results, retry)
		}
	}
	return run
}

// lived is such a history, as a run file and imported into a store.
type lived struct {
	runs        int
	file, store string
}

func (b *bench) lived(ctx context.Context, runs int) (lived, error) {
	l := lived{runs, b.path(fmt.Sprint("lived-", runs, ".jsonl")), b.path(fmt.Sprint("lived-", runs, ".db"))}
	if _, err := os.Stat(l.store); err == nil {
		return l, nil
	}
	file, err := os.Create(l.file)
	if err != nil {
		return l, err
	}
	out := bufio.NewWriter(file)
	for n := 0; n < runs && err == nil; n++ {
		err = runfile.Write(out, livedRun(n))
	}
	if err := errors.Join(err, out.Flush(), file.Close()); err != nil {
		return l, err
	}
	_, err = b.flakewardenCommand(ctx, "import", "--db", l.store, l.file)
	return l, err
}

// bothHistories compares the work on the short history and on the long one.
func (b *bench) bothHistories(
	ctx context.Context, name string, do func(lived) (cost, error),
) (short, long cost, _ error) {
	on := func(runs int) work {
		return work{fmt.Sprintf("%s, %d runs", name, runs), func(ctx context.Context) (cost, error) {
			l, err := b.lived(ctx, runs)
			if err != nil {
				return cost{}, err
			}
			return do(l)
		}}
	}
	return b.compare(ctx, on(shortHistory), on(longHistory))
}

func (b *bench) top(ctx context.Context) error {
	short, long, err := b.bothHistories(ctx, "top", func(l lived) (cost, error) {
		return b.flakewardenCommand(ctx, "top", "--db", l.store)
	})
	if err == nil {
		b.ratios(long, short, 1.5)
		b.atMost("peak memory, ratio", long.MiB/short.MiB, 1.5)
	}
	return err
}

func (b *bench) replay(ctx context.Context) error {
	defer func(repeat int) { b.repeat = repeat }(b.repeat)
	b.repeat = 1 // It is slow, and memory hardly varies.
	short, long, err := b.bothHistories(ctx, "replay", func(l lived) (cost, error) {
		return b.flakewardenCommand(ctx, "replay", l.file)
	})
	if err == nil {
		b.atMost("peak memory, ratio", long.MiB/short.MiB, 2)
	}
	return err
}
