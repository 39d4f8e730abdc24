//go:build unix

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	peer "github.com/joshdk/go-junit"

	"github.com/flakewarden/flakewarden/adapters/junit"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

const usualFailing = 0.005

// bigReport returns the path of big.json or big.xml.
func (b *bench) bigReport(name string) (string, error) {
	if b.input != "" {
		return filepath.Join(b.input, name), nil
	}
	return b.path(name), writeReport(b.path(name), shape{100_000, usualFailing}.run(b.history))
}

// triage runs the command on a report, with the details of the run.
func (b *bench) triage(ctx context.Context, store, report string, run evidence.Run, more ...string) (cost, error) {
	return b.flakewardenCommand(ctx, append([]string{
		"triage", report, "--db", store, "--run-id", run.ID, "--commit", run.Commit,
		"--branch", run.Branch, "--author", run.Author, "--time", run.Time.Format(time.RFC3339),
	}, more...)...)
}

func (b *bench) installFlakewarden(ctx context.Context) error {
	return b.install(ctx, &b.flakewarden, "flakewarden", "github.com/flakewarden/flakewarden/cmd/flakewarden")
}

func (b *bench) flakewardenCommand(ctx context.Context, args ...string) (cost, error) {
	if err := b.installFlakewarden(ctx); err != nil {
		return cost{}, err
	}
	return b.command(ctx, b.dir, append([]string{b.flakewarden}, args...)...)
}

// scenario is a triage of the run that follows some others.
type scenario struct {
	name, file string
	runs       int
	history    func(int) evidence.Run
	next       shape
	report     string // stands in for next
}

// work makes the scenario's store when it is first measured, and each time triages into a copy.
func (b *bench) work(s scenario) work {
	store, scratch, ready := b.path(s.file+".db"), b.path("scratch.db"), false
	return work{s.name, func(ctx context.Context) (cost, error) {
		if !ready {
			if err := fillStore(ctx, store, s.runs, s.history); err != nil {
				return cost{}, err
			}
			ready = true
		}
		if s.report == "" {
			s.report = b.path(s.file + ".json")
			if err := writeReport(s.report, s.next.run(s.runs)); err != nil {
				return cost{}, err
			}
		}
		if err := copyFile(scratch, store); err != nil {
			return cost{}, err
		}
		return b.triage(ctx, scratch, s.report, synth.Run(s.runs, 0, 0))
	}}
}

// steady is a project whose runs are all of one shape.
func (b *bench) steady(runs int, s shape) work {
	failures := float64(s.tests) * s.failing
	return b.work(scenario{
		name: fmt.Sprintf("%d tests, about %.0f failing, after %d runs", s.tests, failures, runs),
		file: fmt.Sprintf("%d-tests-%.0f-failing-%d-runs", s.tests, failures, runs), runs: runs, history: s.run, next: s,
	})
}

func (b *bench) againstGotestsum(ctx context.Context) error {
	report, err := b.bigReport("big.json")
	if err != nil {
		return err
	}
	if err := b.install(ctx, &b.gotestsum, "gotestsum", gotestsumModule); err != nil {
		return err
	}
	ours, theirs, err := b.compare(ctx,
		b.work(scenario{
			name: fmt.Sprintf("flakewarden records and judges, after %d runs", b.history),
			file: "big", runs: b.history, history: shape{100_000, usualFailing}.run, report: report,
		}),
		work{"gotestsum only reads", func(ctx context.Context) (cost, error) {
			return b.command(ctx, b.dir, b.gotestsum, "--format", "none", "--raw-command", "--", "cat", report)
		}})
	if err == nil {
		b.atMost("wall time, ratio", ours.Wall/theirs.Wall, 0.4) // What a job waits for; CPU time is printed above.
		b.atMost("peak memory, MiB", ours.MiB, 150)
	}
	return err
}

func (b *bench) againstGoJUnit(ctx context.Context) error {
	report, err := b.bigReport("big.xml")
	if err != nil {
		return err
	}
	var ourCount, theirCount int
	reading := func(name string, read func(*os.File) error) work {
		return work{name, func(context.Context) (cost, error) {
			file, err := os.Open(report)
			if err != nil {
				return cost{}, err
			}
			defer file.Close()
			return call(func() error { return read(file) })
		}}
	}
	ours, theirs, err := b.compare(ctx,
		reading("adapters/junit", func(file *os.File) error {
			run, err := junit.Read(ctx, file)
			ourCount = len(run.Results)
			return err
		}),
		reading("joshdk/go-junit", func(file *os.File) error {
			suites, err := peer.IngestReader(file)
			theirCount = 0
			for _, suite := range suites {
				theirCount += suite.Totals.Tests
			}
			return err
		}))
	if err != nil {
		return err
	} else if ourCount != theirCount {
		return fmt.Errorf("flakewarden read %d tests and the peer %d", ourCount, theirCount)
	}
	b.atLeast("times as fast, wall time", theirs.Wall/ours.Wall, 5)
	b.atLeast("times as fast, CPU time", theirs.CPU/ours.CPU, 5)
	return nil
}

// storage charges the passing results with all that the file grows by. The
// target is theirs alone, so of runs with failures, whose text and verdicts are
// stored too, only the largest is judged.
func (b *bench) storage(ctx context.Context) error {
	for _, c := range []struct{ tests, runs int }{{100_000, 5}, {2000, 50}, {200, 200}} {
		for _, failing := range []float64{0, usualFailing} {
			size, err := b.bytesPerPass(ctx, shape{c.tests, failing}, c.runs)
			if err != nil {
				return err
			}
			what := fmt.Sprintf("bytes a pass, %d tests, %g%% failing", c.tests, 100*failing)
			switch {
			case c.tests == 100_000:
				b.atMost(what, size, 2)
			case failing == 0:
				b.atMost(what, size, 5)
			default:
				fmt.Fprintf(b.out, "  %-52s %8.2f\n", what, size)
			}
		}
	}
	return nil
}

// bytesPerPass leaves out the first run, by which the tests become known.
func (b *bench) bytesPerPass(ctx context.Context, s shape, runs int) (float64, error) {
	store, report := b.path(fmt.Sprintf("storage-%d-%g.db", s.tests, s.failing)), b.path("storage.xml")
	var sizes []int64
	passed := 0
	for n := range runs + 1 {
		run := s.run(n)
		if err := writeReport(report, run); err != nil {
			return 0, err
		}
		if _, err := b.triage(ctx, store, report, run); err != nil {
			return 0, err
		}
		file, err := os.Stat(store)
		if err != nil {
			return 0, err
		}
		if sizes = append(sizes, file.Size()); n > 0 {
			passed += run.Counts().Passed
		}
	}
	return float64(sizes[runs]-sizes[0]) / float64(passed), nil
}

// growth judges how much more the larger work costs.
func (b *bench) growth(ctx context.Context, small, large work, limit float64) error {
	before, after, err := b.compare(ctx, small, large)
	if err == nil {
		b.ratios(after, before, limit)
		b.atMost("peak memory, ratio", after.MiB/before.MiB, limit)
	}
	return err
}

func (b *bench) age(ctx context.Context) error {
	s := shape{10_000, usualFailing}
	return b.growth(ctx, b.steady(100, s), b.steady(1000, s), 1.5)
}

func (b *bench) moreTests(ctx context.Context) error {
	return b.growth(ctx, b.steady(20, shape{20_000, usualFailing}), b.steady(20, shape{200_000, usualFailing}), 10)
}

func (b *bench) moreFailures(ctx context.Context) error {
	return b.growth(ctx, b.steady(20, shape{20_000, 0.025}), b.steady(20, shape{20_000, 0.25}), 10)
}

func (b *bench) moreSignatures(ctx context.Context) error {
	// The green runs come last, so that the recent runs are alike and only the index differs.
	const tests, perRun, runs = 10_000, 500, 60
	indexed := func(signatures int, failing float64) work {
		return b.work(scenario{
			name: fmt.Sprintf("%d signatures indexed, about %.0f failing", signatures, tests*failing),
			file: fmt.Sprintf("%d-signatures-%.0f-failing", signatures, tests*failing), runs: runs, next: shape{tests, failing},
			history: func(n int) evidence.Run {
				run := synth.Run(n, tests, 0)
				for i := n * perRun; i < min((n+1)*perRun, signatures); i++ {
					r := &run.Results[i%tests]
					retry := *r
					r.Outcome, r.Message = evidence.Fail, distinctMessage(i)
					run.Results = append(run.Results, retry)
				}
				return run
			},
		})
	}
	if err := b.growth(ctx, indexed(2000, usualFailing), indexed(20_000, usualFailing), 10); err != nil {
		return err
	}
	// A green run that loaded the index would take several times as long.
	return b.growth(ctx, indexed(0, 0), indexed(20_000, 0), 1.25)
}

// distinctMessage spells n in words, since a signature ignores numbers.
func distinctMessage(n int) string {
	words := []string{"basket", "coupon", "invoice", "ledger", "parcel", "refund", "stock", "tariff", "voucher", "wallet"}
	message := "order_test.go:7: could not reconcile"
	for _, digit := range fmt.Sprint(n) {
		message += " " + words[digit-'0']
	}
	return message
}
