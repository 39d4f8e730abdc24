// Package pgtest gives tests and benchmarks room in a real PostgreSQL server.
package pgtest

import (
	"context"
	"crypto/rand"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// Address returns the address of a new, empty schema that lasts as long as the
// test, or skips the test.
func Address(t testing.TB) string {
	t.Helper()
	server := serverAddress(t)
	schema := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE SCHEMA "+schema)
	t.Cleanup(func() { Exec(t, server, "DROP SCHEMA "+schema+" CASCADE") })

	address := parse(t, server)
	query := address.Query()
	query.Set("search_path", schema)
	address.RawQuery = query.Encode()
	return address.String()
}

func serverAddress(t testing.TB) string {
	t.Helper()
	return testenv.Variable(t, "FLAKEWARDEN_TEST_POSTGRES", "the postgres:// address of a throw-away server")
}

func parse(t testing.TB, address string) *url.URL {
	t.Helper()
	u, err := url.Parse(address)
	if err != nil {
		t.Fatal("FLAKEWARDEN_TEST_POSTGRES is not a URL")
	}
	return u
}

// Exec runs the statements on a connection of their own.
func Exec(t testing.TB, address, statements string) {
	t.Helper()
	ctx := context.WithoutCancel(t.Context()) // Clean-up comes after the test's context has ended.
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statements); err != nil {
		t.Fatal(err)
	}
}
