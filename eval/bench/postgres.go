//go:build unix

package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

// server is a PostgreSQL server of the benchmark's own, on loopback.
type server struct{ bin, dir, address string }

// nobody is the user that the server runs as in place of root, which it refuses.
const nobody = 65534

func (s *server) run(ctx context.Context, program string, args ...string) error {
	cmd := exec.CommandContext(ctx, filepath.Join(s.bin, program), args...)
	cmd.Dir = s.dir
	if os.Getuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return quietly(cmd)
}

// control stops the server as a crash would, so that it has to recover from its log.
func (s *server) control(ctx context.Context, args ...string) error {
	return s.run(ctx, "pg_ctl", append(args, "--wait", "--pgdata=data", "--log=log", "--mode=immediate")...)
}

func (s *server) start(ctx context.Context) error {
	if s.bin == "" {
		bin, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output()
		if err != nil {
			return fmt.Errorf("%w; install PostgreSQL, or give -postgres-bin", err)
		}
		s.bin = strings.TrimSpace(string(bin))
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	port, password := listener.Addr().(*net.TCPAddr).Port, rand.Text()
	s.address = fmt.Sprintf("postgres://bench:%s@127.0.0.1:%d/postgres?sslmode=disable", password, port)
	err = errors.Join(listener.Close(), os.WriteFile(filepath.Join(s.dir, "password"), []byte(password), 0o644))
	if err == nil && os.Getuid() == 0 {
		err = os.Chown(s.dir, nobody, nobody)
	}
	if err != nil {
		return err
	}
	err = s.run(ctx, "initdb",
		"--pgdata=data", "--username=bench", "--pwfile=password", "--auth=scram-sha-256", "--no-locale")
	if err != nil {
		return err
	}
	settings := fmt.Sprintf("-c listen_addresses=127.0.0.1 -p %d -c unix_socket_directories=", port)
	return s.control(ctx, "start", "-o", settings)
}

const (
	crowd      = 50
	crowdRuns  = 1000
	crowdTests = 2000
)

// crowdedPostgres has all writers in one project, where they contend most.
func (b *bench) crowdedPostgres(ctx context.Context) (err error) {
	s := &server{bin: b.postgresBin}
	s.dir, err = os.MkdirTemp("", "flakewarden-bench-postgres")
	if err != nil {
		return err
	}
	defer os.RemoveAll(s.dir)
	if err := s.start(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.control(context.WithoutCancel(ctx), "stop")) }()

	var taken, done, failures atomic.Int64
	start := time.Now()
	group, writing := errgroup.WithContext(ctx)
	for range crowd {
		group.Go(func() error {
			w := &writer{address: s.address, failures: &failures}
			defer w.close()
			for n := taken.Add(1); n <= crowdRuns; n = taken.Add(1) {
				if err := w.record(writing, synth.Run(int(n), crowdTests, usualFailing)); err != nil {
					return err
				}
				if done.Add(1) == crowdRuns/2 {
					if err := s.control(writing, "restart"); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	label := fmt.Sprintf("%d writers, %d runs of %d tests, one restart", crowd, crowdRuns, crowdTests)
	fmt.Fprintf(b.out, "  %-52s %8.3f s wall\n", label, time.Since(start).Seconds())
	b.atLeast("calls that the restart failed, and were repeated", float64(failures.Load()), 1)
	return b.checkCrowd(ctx, s.address)
}

// writer repeats a call that fails, as a retried job would.
type writer struct {
	address  string
	store    *postgres.Store
	failures *atomic.Int64
}

func (w *writer) record(ctx context.Context, run evidence.Run) (err error) {
	for start := time.Now(); ; time.Sleep(200 * time.Millisecond) {
		if w.store == nil {
			w.store, err = postgres.Open(ctx, w.address)
		}
		if w.store != nil {
			_, err = w.store.Record(ctx, run)
		}
		if err == nil || ctx.Err() != nil || time.Since(start) > 2*time.Minute {
			return err
		}
		w.failures.Add(1)
	}
}

func (w *writer) close() {
	if w.store != nil {
		_ = w.store.Close()
	}
}

func (b *bench) checkCrowd(ctx context.Context, address string) error {
	store, err := postgres.Open(ctx, address)
	if err != nil {
		return err
	}
	defer store.Close()
	stored, whole := 0, map[int]bool{}
	for run, err := range store.Runs(ctx, evidence.RunQuery{}) {
		if err != nil {
			return err
		}
		stored++
		if n, _ := strconv.Atoi(run.ID); synth.Whole(synth.Run(n, crowdTests, usualFailing), run) {
			whole[n] = true
		}
	}
	query := evidence.HistoryQuery{Tests: []evidence.Test{synth.Run(0, 1, 0).Results[0].Test}}
	histories, err := store.Histories(ctx, query)
	if err != nil {
		return err
	}
	b.atLeast("acknowledged runs that are there, whole", float64(len(whole)), crowdRuns)
	b.atLeast("runs in a test's history", float64(len(histories[0])), crowdRuns)
	b.atMost("runs that are partial or there twice", float64(stored-len(whole)), 0)
	return nil
}
