// Package parse holds what the report readers share: limits, errors, the
// walk through an XML or JSON document, and the assembly of a run.
package parse

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/flakewarden/flakewarden/internal/text"
)

// The limits on what is accepted. docs/reports.md states them.
const (
	MaxReportBytes = 2 << 30
	MaxPieceBytes  = 200 << 20 // what must be in memory at once: a line, an XML text, a JSON value
	MaxDepth       = 256
	MaxAttempts    = 2_000_000
	MaxRetries     = 1000      // of one test, so that one number in a small file cannot fill memory
	MaxSaidBytes   = 512 << 20 // what all the failures of a run said, as it is kept
)

// The kinds of bad input.
var (
	ErrCutOff   = errors.New("the report is cut off")
	ErrFormat   = errors.New("not a test report")
	ErrTooLarge = errors.New("the report is too large")

	ErrEmpty      = fmt.Errorf("%w: it is empty; check that the test command ran to its end", ErrCutOff)
	ErrReportSize = fmt.Errorf("%w: it is over %d GiB; split it into shards", ErrTooLarge, MaxReportBytes>>30)
	ErrAttempts   = fmt.Errorf("%w: it has over %d attempts; split it into shards", ErrTooLarge, MaxAttempts)
	ErrSaid       = fmt.Errorf("%w: its failures say over %d MiB in all; fix what they share, or split it into shards",
		ErrTooLarge, MaxSaidBytes>>20)
	ErrDepth = fmt.Errorf("%w: it nests over %d levels deep", ErrTooLarge, MaxDepth)
	errPiece = fmt.Errorf("%w: one line or text is over %d MiB; have the tests print less",
		ErrTooLarge, MaxPieceBytes>>20)
)

// TooManyRetries is the error for a test with over [MaxRetries].
func TooManyRetries(name string) error {
	return fmt.Errorf("%w: %q has over %d retries", ErrTooLarge, text.Head(name, 80), MaxRetries)
}

// BufferSize is how much is read at a time.
const BufferSize = 64 << 10

// Input is a reader that stops at a cancelled context and at the limit on a piece.
type Input struct {
	ctx   context.Context
	r     io.Reader
	piece int // bytes read since EndPiece
	left  int64
}

// NewInput guards a report.
func NewInput(ctx context.Context, r io.Reader) *Input {
	return &Input{ctx: ctx, r: r, left: MaxReportBytes}
}

// NewEndlessInput guards a stream that may be of any length.
func NewEndlessInput(ctx context.Context, r io.Reader) *Input {
	return &Input{ctx: ctx, r: r, left: 1 << 62}
}

// EndPiece says that what was read so far is no longer held in memory.
func (in *Input) EndPiece() { in.piece = 0 }

// Unbroken returns the input without the limit on a piece, for a caller that holds none.
func (in *Input) Unbroken() io.Reader { return unbroken{in} }

type unbroken struct{ *Input }

func (u unbroken) Read(p []byte) (int, error) {
	u.EndPiece()
	return u.Input.Read(p)
}

// Read implements [io.Reader]. It returns no bytes only with an error.
func (in *Input) Read(p []byte) (int, error) {
	switch {
	case in.ctx.Err() != nil:
		return 0, in.ctx.Err()
	case in.piece > MaxPieceBytes:
		return 0, errPiece
	case in.left < 0:
		return 0, ErrReportSize
	}
	// Short reads keep the counts close to what the caller has used.
	p = p[:min(len(p), 16*BufferSize)]
	if pipe, ok := in.r.(interface{ SetReadDeadline(time.Time) error }); ok {
		defer context.AfterFunc(in.ctx, func() { _ = pipe.SetReadDeadline(time.Unix(0, 0)) })()
	}
	n, err := io.ReadAtLeast(in.r, p, min(len(p), 1))
	in.piece += n
	in.left -= int64(n)
	if err != nil && in.ctx.Err() != nil {
		err = in.ctx.Err()
	}
	return n, err
}

// Text returns the input as UTF-8.
func (in *Input) Text() io.Reader {
	return text.NewReader(bufio.NewReaderSize(in, BufferSize))
}

// Lines calls each for every line and its number, until each returns false.
// The line is valid during the call.
func (in *Input) Lines(each func(number int, line []byte) bool) error {
	r := bufio.NewReaderSize(in.Text(), BufferSize)
	for number := 1; ; number++ {
		line, err := readLine(r)
		if err != nil && !errors.Is(err, io.EOF) {
			return fmt.Errorf("line %d: %w", number, err)
		}
		in.EndPiece()
		if len(line) > 0 && !each(number, line) || err != nil {
			return nil //nolint:nilerr // The error is io.EOF.
		}
	}
}

// readLine copies only a line that outgrows the buffer.
func readLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return line, err
	}
	start := string(line)
	rest, err := r.ReadBytes('\n')
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return append([]byte(start), rest...), err
}
