package postgres

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/flakewarden/flakewarden/internal/sqlstore"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

const connectTimeout = 15 * time.Second

// wellFormed refuses an address in which a password's own punctuation would
// make part of it read as the host or the database, which messages do show.
var wellFormed = regexp.MustCompile(`^postgres(ql)?://([^/?#@]*@)?[^/?#@]*(/[^?#@]*)?(\?([a-z_.]+=[^&#]*(&|$))*)?$`)

// parseAddress also returns a name for the database that has no secret in it.
func parseAddress(address string) (config *pgx.ConnConfig, name string, err error) {
	if _, err := url.Parse(address); err != nil || !wellFormed.MatchString(address) {
		return nil, "", errors.New("the PostgreSQL address is malformed (and not shown, since it may hold a password): " +
			"write postgres://USER:PASSWORD@HOST:PORT/DATABASE, " +
			"with any of / ? # @ % or a space in the password percent-encoded, or set PGPASSWORD instead")
	}
	config, err = pgx.ParseConfig(address)
	if bad, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		bad.ConnString = "postgres://..."
	}
	if err != nil {
		return nil, "", fmt.Errorf("the PostgreSQL address is unusable: %w", err)
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = connectTimeout
	}
	if config.RuntimeParams["application_name"] == "" {
		config.RuntimeParams["application_name"] = "flakewarden"
	}
	host := net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	return config, fmt.Sprintf("postgres://%s@%s/%s", config.User, host, config.Database), nil
}

// PostgreSQL's error codes, and classes of them.
const (
	undefinedTable     = "42P01"
	noPrivilege        = "42501"
	readOnly           = "25006"
	noDatabase         = "3D000"
	noSchema           = "3F000"
	diskFull           = "53100"
	tooManyConnections = "53300"
	protocolViolation  = "08P01"
	badPassword        = "28P01"
	loginClass         = "28"
	shutdownClass      = "57P"
)

// poolerStates has PgBouncer's words for what a server says by a code. Its own code is always the same.
var poolerStates = map[string]string{
	"no more connections allowed": tooManyConnections,
	"query_wait_timeout":          tooManyConnections,
	"authentication failed":       badPassword,
	"no such user":                badPassword,
	"no such database":            noDatabase,
}

func state(err error) string {
	e, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return ""
	}
	for words, code := range poolerStates {
		if e.Code == protocolViolation && strings.Contains(e.Message, words) {
			return code
		}
	}
	return e.Code
}

// patience is how long to wait for a connection slot when many runners finish at once.
const patience = time.Minute

func (s *Store) attempt(ctx context.Context, do func() error) error {
	crowded := func(err error) bool { return state(err) == tooManyConnections }
	return s.explain(sqlstore.Retry(ctx, do, crowded, patience, 500*time.Millisecond))
}

// explain names the database, and says what to do.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	var problem, remedy string
	switch code := state(err); {
	case errors.Is(err, codec.ErrDamaged):
		problem, remedy = "is damaged", "restore the database from a backup"
	case strings.HasPrefix(code, loginClass):
		problem, remedy = "refused the login", "check the user and the password"
	case code == noDatabase, code == noSchema:
		problem, remedy = "does not exist", "create the database or the schema; flakewarden makes only its tables"
	case code == noPrivilege, code == readOnly:
		problem = "cannot be written"
		remedy = "use the primary server, as a user that may create and change the flakewarden_ tables"
	case code == diskFull:
		problem, remedy = "cannot grow because the server's disk is full", "free some space and try again"
	case code == tooManyConnections:
		problem, remedy = "has no free connection", "raise its limit, or put a pooler such as PgBouncer in front of it"
	case code == protocolViolation && strings.Contains(err.Error(), "startup parameter"):
		problem = "is behind a pooler that refuses a setting"
		remedy = "take it out of the address and PGOPTIONS, and set it with ALTER ROLE; search_path= in the address works"
	case strings.HasPrefix(code, shutdownClass), code == "" && disconnected(err):
		problem = "cannot be reached"
		remedy = "check the address and the server, and try again; a run is never recorded twice"
	default:
		return fmt.Errorf("store %s: %w", s.name, err)
	}
	return fmt.Errorf("store %s %s: %s (%w)", s.name, problem, remedy, err)
}

func disconnected(err error) bool {
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	return connecting || network ||
		errors.Is(err, driver.ErrBadConn) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed)
}
