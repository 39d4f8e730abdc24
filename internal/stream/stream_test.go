//go:build unix

package stream_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/stream"
)

func TestASilentPipeCanBeGivenUp(t *testing.T) {
	name, done := filepath.Join(t.TempDir(), "log"), make(chan struct{})
	require.NoError(t, syscall.Mkfifo(name, 0o600))
	pipe, err := stream.Open(done, name) // It has no writer yet.
	require.NoError(t, err)
	defer pipe.Close()

	writer, err := os.OpenFile(name, os.O_WRONLY, 0)
	require.NoError(t, err)
	defer writer.Close()
	_, err = writer.WriteString("started")
	require.NoError(t, err)
	said := make([]byte, len("started"))
	_, err = io.ReadFull(pipe, said)
	require.NoError(t, err)
	assert.Equal(t, "started", string(said))

	close(done)
	_, err = io.ReadAll(pipe)
	assert.ErrorIs(t, err, context.Canceled)
}
