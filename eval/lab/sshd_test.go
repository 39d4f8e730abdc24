//go:build unix

package lab

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// otherHost starts an SSH server on loopback, with keys of its own, and returns
// the prefix that reaches it. Its sessions have a clean home and environment.
func otherHost(t testing.TB) []string {
	sshd, ssh, keygen := testenv.Program(t, "sshd"), testenv.Program(t, "ssh"), testenv.Program(t, "ssh-keygen")
	dir := t.TempDir()
	for _, key := range []string{"host", "user"} {
		require.NoError(t, exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key)).Run())
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	require.NoError(t, err)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	require.NoError(t, err)
	testenv.WriteFiles(t, dir, map[string]string{"known_hosts": "lab " + string(hostKey), "config": fmt.Sprintf(`
HostKey %[1]s/host
AuthorizedKeysFile %[1]s/user.pub
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
SetEnv "HOME=%[1]s" "LAB_HOME=%[1]s/home" "PATH=%s" "GOCACHE=%s" "GOFLAGS=%s"
`, dir, os.Getenv("PATH"), strings.TrimSpace(string(cache)), os.Getenv("GOFLAGS"))})

	// Another process may take a free port before the server does.
	for range 5 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		require.NoError(t, err)
		address := listener.Addr().(*net.TCPAddr)
		require.NoError(t, listener.Close())
		if serve(t, exec.Command(sshd, "-D", "-e", "-f", filepath.Join(dir, "config"), "-o", "ListenAddress="+address.String())) {
			return []string{
				ssh, "-F", "none", "-p", fmt.Sprint(address.Port), "-i", filepath.Join(dir, "user"), "-o", "IdentitiesOnly=yes", "-o", "IdentityAgent=none",
				"-o", "BatchMode=yes", "-o", "HostKeyAlias=lab", "-o", "UserKnownHostsFile=" + filepath.Join(dir, "known_hosts"), "127.0.0.1",
			}
		}
	}
	t.Fatal("sshd does not start")
	return nil
}

func serve(t testing.TB, server *exec.Cmd) (listening bool) {
	log, err := server.StderrPipe()
	require.NoError(t, err)
	require.NoError(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	})
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.Contains(lines.Text(), "Server listening") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return true
		}
		t.Log(lines.Text())
	}
	return false
}
