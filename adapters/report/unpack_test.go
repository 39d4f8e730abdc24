package report

import (
	"compress/gzip"
	"io"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/parse"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

func TestEndlessGzipDataIsRefusedAtTheLimit(t *testing.T) {
	testenv.SkipIfShort(t)
	r, w := io.Pipe()
	defer r.Close()
	go func() {
		packer, err := gzip.NewWriterLevel(w, gzip.NoCompression) // the quickest to unpack
		for zeros := make([]byte, 1<<20); err == nil; {
			_, err = packer.Write(zeros)
		}
	}()
	size, err := io.Copy(io.Discard, unpack(t.Context(), r))
	assert.ErrorIs(t, err, ErrTooLarge)
	assert.InEpsilon(t, int64(parse.MaxReportBytes), size, 0.01)
}
