package report

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/flakewarden/flakewarden/internal/parse"
)

// errPacking is gzip data that cannot be unpacked to its end.
var errPacking = errors.New("it cannot be unpacked")

// unpack returns the content of r, which may be gzipped. It leaves the limits to the reader of
// the format, but for that on the unpacked size, which holds even for a stream of Go's events.
func unpack(ctx context.Context, r io.Reader) io.Reader {
	raw := bufio.NewReader(parse.NewEndlessInput(ctx, r).Unbroken())
	magic, err := raw.Peek(2)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return failing{err}
	case string(magic) != "\x1f\x8b":
		return raw
	}
	content, err := gzip.NewReader(raw)
	if err != nil {
		return unpacking{failing{err}}
	}
	return parse.NewInput(ctx, unpacking{content}).Unbroken()
}

type failing struct{ err error }

func (f failing) Read([]byte) (int, error) { return 0, f.err }

// unpacking keeps readers from taking the early end of gzip data for the end of a report.
type unpacking struct{ io.Reader }

func (u unpacking) Read(p []byte) (int, error) {
	n, err := u.Reader.Read(p)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		err = fmt.Errorf("%w: %w; check that it was written to its end", ErrCutOff, errPacking)
	case err != nil && !errors.Is(err, io.EOF):
		err = fmt.Errorf("%w: %w", errPacking, err)
	}
	return n, err
}
