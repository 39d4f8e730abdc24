//go:build unix

package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

// dashboard is one that the benchmark has started.
type dashboard struct {
	cmd     *exec.Cmd
	address string
}

func (b *bench) serve(ctx context.Context, store string) (*dashboard, error) {
	cmd := exec.CommandContext(ctx, b.flakewarden, "serve", "--db", store, "--addr", "127.0.0.1:0")
	cmd.Dir, cmd.Env = b.dir, b.environment()
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s := &dashboard{cmd: cmd}
	line, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		s.stop()
		return nil, fmt.Errorf("the dashboard did not start: %w", err)
	}
	s.address = strings.TrimSpace(line[strings.LastIndexByte(line, ' '):])
	return s, nil
}

func (s *dashboard) stop() {
	_ = s.cmd.Process.Signal(syscall.SIGTERM) // It may have ended by itself.
	_ = s.cmd.Wait()
}

// get returns the mean time of that many requests.
func (s *dashboard) get(ctx context.Context, page string, times int) (cost, error) {
	start := time.Now()
	for range times {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.address+page, nil)
		if err != nil {
			return cost{}, err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return cost{}, err
		}
		_, err = io.Copy(io.Discard, response.Body)
		if response.Body.Close(); err != nil || response.StatusCode != http.StatusOK {
			return cost{}, fmt.Errorf("%s: %s: %w", page, response.Status, err)
		}
	}
	return cost{Wall: time.Since(start).Seconds() / float64(times)}, nil
}

func (s *dashboard) residentMiB(ctx context.Context) (float64, error) {
	out, err := exec.CommandContext(ctx, "ps", "-o", "rss=", "-p", strconv.Itoa(s.cmd.Process.Pid)).Output()
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kib / 1024, err
}

// page measures one page in a dashboard of its own.
func (b *bench) page(ctx context.Context, store, page string) (c cost, _ error) {
	s, err := b.serve(ctx, store)
	if err != nil {
		return c, err
	}
	defer s.stop()
	const requests = 20
	if c, err = s.get(ctx, page, requests); err == nil {
		c.MiB, err = s.residentMiB(ctx)
	}
	return c, err
}

func testPage(t evidence.Test) string {
	return "test?" + url.Values{"suite": {t.Suite}, "name": {t.Name}}.Encode()
}

func (b *bench) pages(ctx context.Context) error {
	results := livedRun(0).Results
	for _, p := range []struct{ name, page string }{
		{"overview", "overview"},
		{"overview of 7 days", "overview?days=7"},
		{"tests", "tests"},
		{"search of tests", "tests?q=reconcile"},
		{"test that often flakes", testPage(results[0].Test)},
		{"test that seldom flakes", testPage(results[50].Test)},
		{"test that failed in the outage", testPage(results[1].Test)},
		{"runs", "runs"},
		{"runs with failures", "runs?only=failures"},
		{"search of runs", "runs?q=" + livedRun(7).Commit},
		{"run of the outage", fmt.Sprint("run?id=", outageRun)},
		{"review queue", "proposals"},
		{"quarantines", "quarantines"},
		{"audit trail", "audit"},
		{"metrics", "metrics"},
	} {
		short, long, err := b.bothHistories(ctx, p.name, func(l lived) (cost, error) { return b.page(ctx, l.store, p.page) })
		if err != nil {
			return err
		}
		b.atMost("wall time, ratio", long.Wall/short.Wall, 1.5)
		b.atMost("memory, ratio", long.MiB/short.MiB, 1.5)
	}
	return b.pageAfterANewRun(ctx)
}

func (b *bench) pageAfterANewRun(ctx context.Context) error {
	l, err := b.lived(ctx, longHistory)
	if err != nil {
		return err
	}
	store, report, next := b.path("growing.db"), b.path("next.xml"), l.runs
	if err := copyFile(store, l.store); err != nil {
		return err
	}
	s, err := b.serve(ctx, store)
	if err != nil {
		return err
	}
	defer s.stop()
	// Both requests follow a triage, since the dashboard is slower whenever it has been idle.
	after := func(name, triagedInto string) work {
		return work{name, func(ctx context.Context) (cost, error) {
			run := livedRun(next)
			run.Results, next = run.Results[:historyTests], next+1
			if err := writeReport(report, run); err != nil {
				return cost{}, err
			}
			if _, err := b.triage(ctx, triagedInto, report, run); err != nil {
				return cost{}, err
			}
			return s.get(ctx, "overview", 1)
		}}
	}
	same, changed, err := b.compare(ctx,
		after("overview, unchanged", b.path("other.db")), after("overview after a new run", store))
	if err == nil {
		b.atMost("wall time, ratio", changed.Wall/same.Wall, 1.25)
	}
	return err
}
