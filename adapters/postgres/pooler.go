package postgres

import (
	"strings"

	"github.com/jackc/pgx/v5"
)

// forPoolers makes the connections keep nothing on the server between transactions, since
// a pooler such as PgBouncer may give each another. It returns the search path that it took out.
func forPoolers(config *pgx.ConnConfig, address string) searchPath {
	if !strings.Contains(address, "default_query_exec_mode=") {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // It names no statement.
	}
	path := config.RuntimeParams["search_path"]
	delete(config.RuntimeParams, "search_path") // PgBouncer refuses it at the login.
	return searchPath(path)
}

// searchPath is the address's, which each transaction sets for itself. If it is empty, the server's own stands.
type searchPath string

func (p searchPath) beginRead() string {
	return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" + p.set()
}

// beginWrite has the server let go of a runner that vanished while it held a lock.
func (p searchPath) beginWrite() string {
	return "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '5min'" + p.set()
}

// set uses the function, which unlike SET takes the list as a login does.
func (p searchPath) set() string {
	if p == "" {
		return ""
	}
	quoted := strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(string(p))
	return "; SELECT set_config('search_path', E'" + quoted + "', true)"
}
