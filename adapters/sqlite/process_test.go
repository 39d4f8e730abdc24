//go:build linux || darwin

package sqlite_test

import (
	"bufio"
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/sqlite"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

const writerVariable = "FLAKEWARDEN_TEST_WRITER"

func TestMain(m *testing.M) {
	if os.Getenv(writerVariable) == "" {
		os.Exit(m.Run())
	}
	if err := write(context.Background()); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// write is the writer process. It prints the number of each run once that is recorded.
func write(ctx context.Context) error {
	from, count := flag.Int("from", 0, "the first run"), flag.Int("count", 1<<20, "how many runs")
	room := flag.Uint64("room", 0, "the size at which the disk is full")
	unprivileged := flag.Bool("unprivileged", false, "give up root's right to write anywhere")
	flag.Parse()
	var err error
	if *room > 0 {
		err = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: *room, Max: *room})
	}
	if *unprivileged && os.Getuid() == 0 {
		err = syscall.Setuid(65534)
	}
	if err != nil {
		return err
	}

	fmt.Println("starting")
	store, err := sqlite.Open(ctx, flag.Arg(0))
	if err != nil {
		return err
	}
	for run, err := range store.Runs(ctx, evidence.RunQuery{Limit: 1}) {
		fmt.Printf("latest=%s,%v\n", run.ID, err)
	}
	for n := *from; n < *from+*count && err == nil; n++ {
		if _, err = store.Record(ctx, sample(n)); err == nil {
			fmt.Println(n)
		}
	}
	return errors.Join(err, store.Close())
}

func writer(t *testing.T, path string, flags ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0], append(flags, path)...)
	cmd.Env = append(os.Environ(), writerVariable+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func acknowledged(output string) (numbers []int) {
	for line := range strings.Lines(output) {
		if n, err := strconv.Atoi(strings.TrimSpace(line)); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

func TestKilledWritersLoseNothing(t *testing.T) {
	testenv.SkipIfShort(t)
	random := rand.New(rand.NewPCG(1, 2))
	var path string
	var acked []int
	for round := range 15 {
		if round%5 == 0 { // The first kill in a file may come while its tables are made.
			path, acked = newPath(t), nil
		}
		cmd := writer(t, path, fmt.Sprint("-from=", round*1000))
		stdout, err := cmd.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, cmd.Start())
		killAt, delay := round%5, time.Duration(random.IntN(5000))*time.Microsecond
		for lines, i := bufio.NewScanner(stdout), 0; lines.Scan(); i++ {
			if acked = append(acked, acknowledged(lines.Text())...); i == killAt {
				time.AfterFunc(delay, func() { _ = cmd.Process.Kill() })
			}
		}
		require.ErrorContains(t, cmd.Wait(), "killed")

		if round%2 == 0 { // Otherwise the next writer finds what this one left.
			stored, err := samplesIn(t, path)
			require.NoError(t, err)
			require.Subset(t, stored, acked)
			assertOnlyFile(t, path)
		}
	}
	assert.NotEmpty(t, acked)
}

func TestSixteenProcessesShareOneFile(t *testing.T) {
	testenv.SkipIfShort(t)
	const processes, each = 16, 4
	path := newPath(t)
	var wg sync.WaitGroup
	for i := range processes {
		wg.Go(func() {
			// Each also records the first run of the next.
			output, err := writer(t, path, fmt.Sprint("-from=", i*each), fmt.Sprint("-count=", each+1)).CombinedOutput()
			assert.NoError(t, err, "%s", output)
		})
	}
	wg.Wait()

	restored := newPath(t)
	require.NoError(t, os.WriteFile(restored, read(t, path), 0o644))
	stored, err := samplesIn(t, restored)
	require.NoError(t, err)
	assert.Len(t, stored, processes*each+1)
}

func TestFullDiskLosesNothing(t *testing.T) {
	for _, room := range []int{10, 8192, 100_000, 250_001} {
		path := newPath(t)
		output, err := writer(t, path, fmt.Sprint("-room=", room)).CombinedOutput()
		require.Error(t, err)
		assert.Contains(t, string(output), path)
		assert.Contains(t, string(output), "the disk is full")

		fill(t, path, 999, 1000, sample)
		stored, err := samplesIn(t, path)
		require.NoError(t, err)
		assert.Equal(t, append(acknowledged(string(output)), 999), stored, "with room for %d bytes", room)
	}
}

func TestReadOnlyPlacesAreReadAndNotWritten(t *testing.T) {
	for name, c := range map[string]struct {
		folder, file os.FileMode
		open, want   string
	}{
		"folder":     {0o555, 0o666, "history.db", "latest=1,<nil>"},
		"file":       {0o777, 0o444, "history.db", "latest=1,<nil>"},
		"new file":   {0o555, 0o666, "new.db", "starting"},
		"new folder": {0o555, 0o666, "new/new.db", "starting"},
	} {
		t.Run(name, func(t *testing.T) {
			path := newPath(t)
			folder := filepath.Dir(path)
			fill(t, path, 0, 2, sample)
			before := read(t, path)
			require.NoError(t, errors.Join(os.Chmod(filepath.Dir(folder), 0o755), os.Chmod(path, c.file), os.Chmod(folder, c.folder)))
			t.Cleanup(func() { _ = os.Chmod(folder, 0o755) })

			output, err := writer(t, filepath.Join(folder, c.open), "-unprivileged", "-from=2", "-count=1").CombinedOutput()
			require.Error(t, err)
			assert.Contains(t, string(output), c.want)
			assert.Contains(t, string(output), c.open+" cannot be written: name a file, not a folder, and make both it and its folder writable")
			assert.Equal(t, before, read(t, path))
			assertOnlyFile(t, path)
		})
	}
}
