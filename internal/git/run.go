package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/internal/text"
)

func (r *Repo) git(ctx context.Context, args ...string) (string, error) {
	return run(ctx, r.root, args...)
}

// run returns git's output.
func run(ctx context.Context, dir string, args ...string) (string, error) {
	return runWith(ctx, dir, func(*exec.Cmd) {}, args...)
}

// runWith is the one place that starts git.
func runWith(ctx context.Context, dir string, prepare func(*exec.Cmd), args ...string) (string, error) {
	always := []string{
		"--no-optional-locks", "--literal-pathspecs",
		// Hooks and a file system monitor are programs that the checkout's own settings could name.
		"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false",
	}
	cmd := exec.CommandContext(ctx, "git", append(always, args...)...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(), "GIT_TERMINAL_PROMPT=0")
	cmd.WaitDelay = time.Second
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	prepare(cmd)
	err := cmd.Run()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("git %s: %s (%w)", args[0], text.Line(stderr.String(), 500), err)
	}
	return stdout.String(), nil
}

// splitNUL never returns nil, since an empty list of files is knowledge.
func splitNUL(out string) []string {
	if out == "" {
		return []string{}
	}
	return strings.Split(strings.TrimSuffix(out, "\x00"), "\x00")
}
