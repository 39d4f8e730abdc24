// Package gittest makes scratch git repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// Repo is a checkout in a temporary folder.
type Repo struct {
	t   testing.TB
	Dir string
}

// New returns an empty repository on the branch main, or skips the test without git.
func New(t testing.TB) *Repo {
	t.Helper()
	testenv.Program(t, "git")
	r := &Repo{t: t, Dir: t.TempDir()}
	r.Git("init", "--quiet", "--initial-branch=main")
	return r
}

// Clone returns a clone, made with the given flags.
func (r *Repo) Clone(flags ...string) *Repo {
	r.t.Helper()
	clone := &Repo{t: r.t, Dir: r.t.TempDir()}
	clone.Git(append([]string{"clone", "--quiet", "file://" + filepath.ToSlash(r.Dir), "."}, flags...)...)
	return clone
}

// Git runs git without the user's settings, and returns its trimmed output.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	identity := []string{"-c", "user.name=committer", "-c", "user.email=committer@example.com"}
	cmd := exec.Command("git", append(identity, args...)...)
	cmd.Dir = r.Dir
	cmd.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	out, err := cmd.CombinedOutput()
	if err != nil {
		r.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Write writes files without committing them.
func (r *Repo) Write(files map[string]string) {
	r.t.Helper()
	testenv.WriteFiles(r.t, r.Dir, files)
}

// Commit writes the files, commits everything as the author with that address, and returns the hash.
func (r *Repo) Commit(email, message string, files map[string]string) string {
	r.t.Helper()
	r.Write(files)
	name, _, _ := strings.Cut(email, "@")
	r.Git("add", "--all")
	r.Git("commit", "--quiet", "--allow-empty", "--author", name+" <"+email+">", "--message", message)
	return r.Git("rev-parse", "HEAD")
}
