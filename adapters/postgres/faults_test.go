package postgres_test

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/postgres"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/pgtest"
	"github.com/flakewarden/flakewarden/internal/testutil/synth"
)

func TestManyRunnersStartAtOnce(t *testing.T) {
	address := pgtest.Address(t)
	var wg sync.WaitGroup
	var winners atomic.Int32
	for n := range 16 {
		wg.Go(func() {
			store, err := postgres.Open(t.Context(), address)
			if !assert.NoError(t, err) {
				return
			}
			defer store.Close()
			_, err = store.Record(t.Context(), synth.Run(n, 10+n, 0))
			assert.NoError(t, err)
			if err := store.Put(t.Context(), evidence.Record{Key: "k", Value: []byte{byte(n)}}); err == nil {
				winners.Add(1)
			} else {
				assert.ErrorIs(t, err, evidence.ErrConflict)
			}
		})
	}
	wg.Wait()
	assert.EqualValues(t, 1, winners.Load())

	n := 0
	for run, err := range open(t, address).Runs(t.Context(), evidence.RunQuery{}) {
		require.NoError(t, err)
		assert.True(t, synth.Whole(synth.Run(n, 10+n, 0), run))
		n++
	}
	assert.Equal(t, 16, n)
}

func TestRefusesNewerTables(t *testing.T) {
	address := pgtest.Address(t)
	open(t, address)
	pgtest.Exec(t, address, "INSERT INTO flakewarden_schema (version_id, is_applied) VALUES (99, true)")
	_, err := postgres.Open(t.Context(), address)
	assert.ErrorContains(t, err, "a newer flakewarden wrote it (schema 99")
}

// The first release made the table of versions in a transaction of its own.
func TestFinishesASetUpThatWasCutShort(t *testing.T) {
	address := pgtest.Address(t)
	pgtest.Exec(t, address, `CREATE TABLE flakewarden_schema (version_id bigint, is_applied boolean);
		INSERT INTO flakewarden_schema VALUES (0, true)`)
	_, err := open(t, address).Record(t.Context(), synth.Run(0, 10, 0))
	assert.NoError(t, err)
}

func TestDamageIsReported(t *testing.T) {
	address := pgtest.Address(t)
	store := open(t, address)
	run, err := store.Record(t.Context(), synth.Run(0, 10, 1))
	require.NoError(t, err)
	pgtest.Exec(t, address, "UPDATE flakewarden_slices SET data = set_byte(data, 5, get_byte(data, 5) # 1)")
	_, err = store.Histories(t.Context(), evidence.HistoryQuery{Tests: run.Failed()})
	assert.ErrorContains(t, err, "is damaged: restore the database")
}

func parse(t *testing.T, address string) *url.URL {
	u, err := url.Parse(address)
	require.NoError(t, err)
	return u
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// accept serves each connection until the listener closes.
func accept(listener net.Listener, serve func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		go func() {
			defer conn.Close()
			serve(conn)
		}()
	}
}

func TestPasswordIsInNoMessage(t *testing.T) {
	listener := listen(t)
	go accept(listener, func(net.Conn) {})
	host := listener.Addr().String()
	for address, want := range map[string]string{
		"postgres://ci:s3cret@" + host + "/db":                       "store postgres://ci@" + host + "/db cannot be reached",
		"postgres://ci:s3cret%2Fs3cret@" + host + "/db":              "cannot be reached",
		"postgres://" + host + "/db?user=a@b&password=s3cret":        "cannot be reached",
		"postgres://ci:s3cret@" + host + "/db?sslmode=perhaps":       "sslmode",
		"postgres://" + host + "?password=s3cret&connect_timeout=no": "connect_timeout",
		"postgres://ci:s3cret/s3cret@" + host + "/db":                "percent-encoded",
		"postgres://" + host + "/s3cret@" + host + "/db":             "percent-encoded",
		"postgres://" + host + "?s3cret@" + host + "/db":             "percent-encoded",
		"postgres://ci:s3cret#s3cret@" + host + "/db":                "percent-encoded",
		"postgres://ci:s3cret@s3cret@" + host + "/db":                "percent-encoded",
		"postgres://ci:s3cret%zz@" + host + "/db":                    "percent-encoded",
		"user=ci password=s3cret":                                    "write postgres://",
	} {
		_, err := postgres.Open(t.Context(), address)
		require.ErrorContains(t, err, want, address)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

func TestServerRefusalsSayWhatToDo(t *testing.T) {
	address := pgtest.Address(t)
	for want, change := range map[string]func(*url.URL){
		"check the user and the password": func(u *url.URL) { u.User = url.UserPassword("nobody", "s3cret") },
		"create the database":             func(u *url.URL) { u.Path = "/missing" },
		"use the primary server":          func(u *url.URL) { u.RawQuery += "&default_transaction_read_only=on" },
	} {
		u := parse(t, address)
		change(u)
		_, err := postgres.Open(t.Context(), u.String())
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "s3cret")
	}
}

// cutter passes on a server's replies until a number of them have gone by.
type cutter struct {
	client net.Conn
	left   *atomic.Int64
}

func (c cutter) Write(reply []byte) (int, error) {
	if c.left.Add(-1) == 0 {
		return 0, io.ErrClosedPipe
	}
	return c.client.Write(reply)
}

func TestLostConnectionIsAnErrorAndSafeToRepeat(t *testing.T) {
	u, listener := parse(t, pgtest.Address(t)), listen(t)
	server := u.Host
	var left atomic.Int64
	go accept(listener, func(client net.Conn) {
		if upstream, err := net.Dial("tcp", server); err == nil {
			defer upstream.Close()
			go func() {
				_, _ = io.Copy(upstream, client)
				_ = upstream.Close()
			}()
			_, _ = io.Copy(cutter{client, &left}, upstream)
		}
	})
	u.Host = listener.Addr().String()
	store := open(t, u.String())

	// The connection is cut at each reply in turn, that to the commit included.
	failures := 0
	for n := 1; left.Load() <= 0; n++ {
		run := synth.Run(n, 20, 0.2)
		left.Store(int64(n))
		_, err := store.Record(t.Context(), run)
		uncut := left.Swap(0)
		if err != nil {
			failures++
			require.ErrorContains(t, err, "cannot be reached")
			require.NotContains(t, err.Error(), u.User.String())
			_, err = store.Record(t.Context(), run)
			require.NoError(t, err)
		}
		copies := 0
		for got, err := range store.Runs(t.Context(), evidence.RunQuery{ID: run.ID}) {
			require.NoError(t, err)
			require.True(t, synth.Whole(run, got))
			copies++
		}
		require.Equal(t, 1, copies)
		left.Store(uncut)
	}
	assert.Greater(t, failures, 5)
}

func TestCancellingEndsTheWaitForALock(t *testing.T) {
	address := pgtest.Address(t)
	store := open(t, address)
	holder, err := pgx.Connect(t.Context(), address)
	require.NoError(t, err)
	_, err = holder.Exec(t.Context(), "BEGIN; LOCK flakewarden_runs")
	require.NoError(t, err)

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err = store.Record(ctx, synth.Run(0, 10, 0))
	assert.ErrorIs(t, err, context.DeadlineExceeded)

	require.NoError(t, holder.Close(t.Context()))
	_, err = store.Record(t.Context(), synth.Run(0, 10, 0))
	assert.NoError(t, err)
}
