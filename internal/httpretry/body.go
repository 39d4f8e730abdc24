package httpretry

import (
	"errors"
	"fmt"
	"io"
)

// ErrTooLarge means that a reply is over its limit. Such a request is not repeated.
var ErrTooLarge = errors.New("the reply is too large")

// AtMost returns a [Transport.Read] that keeps a whole body of up to limit bytes.
func AtMost(limit int64) func(io.Reader) ([]byte, error) {
	return func(r io.Reader) ([]byte, error) {
		body, err := io.ReadAll(io.LimitReader(r, limit+1))
		if int64(len(body)) > limit {
			return nil, fmt.Errorf("%w: the limit is %d MiB", ErrTooLarge, limit>>20)
		}
		return body, err
	}
}
