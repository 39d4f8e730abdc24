package pgtest

import (
	"bufio"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// Pooler starts a real PgBouncer in transaction mode in front of the server, or skips the test.
// It returns a function that makes an [Address] go through it. The settings are lines of its file.
func Pooler(t testing.TB, settings ...string) (through func(address string) string) {
	t.Helper()
	program, server := testenv.Program(t, "pgbouncer"), parse(t, serverAddress(t))
	// A socket needs no free port, but a short path that the pooler's user can reach.
	dir, err := os.MkdirTemp("", "pooler")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	password, _ := server.User.Password()
	settings = append(settings, "pool_mode=transaction", "server_round_robin=1", "listen_port=6432",
		"unix_socket_dir="+dir, "auth_type=scram-sha-256", "auth_file="+filepath.Join(dir, "users"))
	if os.Getuid() == 0 {
		settings = append(settings, "user=nobody") // It refuses to run as root.
	}
	testenv.WriteFiles(t, dir, map[string]string{
		"users": fmt.Sprintf("%q %q\n", server.User.Username(), password),
		"pooler.ini": fmt.Sprintf("[databases]\n%s = host=%s port=%s\n[pgbouncer]\n%s\n",
			strings.TrimPrefix(server.Path, "/"), server.Hostname(), server.Port(), strings.Join(settings, "\n")),
	})
	start(t, exec.Command(program, filepath.Join(dir, "pooler.ini")))
	return func(address string) string {
		u := parse(t, address)
		u.Host, u.RawQuery = "", u.RawQuery+"&port=6432&host="+url.QueryEscape(dir)
		return u.String()
	}
}

// start returns once the pooler says that it is up, and ends it with the test.
func start(t testing.TB, pooler *exec.Cmd) {
	log, err := pooler.StderrPipe()
	if err == nil {
		err = pooler.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = pooler.Process.Kill()
		_ = pooler.Wait()
	})
	var said string
	for lines := bufio.NewScanner(log); lines.Scan(); said += lines.Text() + "\n" {
		if strings.Contains(lines.Text(), "process up") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	t.Fatalf("PgBouncer did not start:\n%s", said)
}
