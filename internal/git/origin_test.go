//go:build unix

package git

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/gittest"
)

func TestAnOriginThatHangsIsLeft(t *testing.T) {
	clone := gittest.New(t).Clone()
	never := filepath.Join(t.TempDir(), "never")
	require.NoError(t, os.WriteFile(never, []byte("#!/bin/sh\nread -r line\n"), 0o700))
	clone.Git("config", "remote.origin.uploadpack", never)
	repo, err := Open(t.Context(), clone.Dir)
	require.NoError(t, err)
	_, err = repo.remote(t.Context(), 100*time.Millisecond, "ls-remote", "origin")
	assert.EqualError(t, err, "'git ls-remote origin' took more than 100ms")
}
