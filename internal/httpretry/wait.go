package httpretry

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// RetryAfter returns the wait that the response's Retry-After header asks for, if it
// gives one in seconds. The response may be nil.
func RetryAfter(resp *http.Response) (time.Duration, bool) {
	if resp == nil {
		return 0, false
	}
	seconds, err := strconv.ParseUint(resp.Header.Get("Retry-After"), 10, 32)
	if err != nil {
		return 0, false
	}
	return time.Duration(seconds) * time.Second, true
}

// Backoff returns the wait after a try: a second after the first, and doubling from there.
func Backoff(try int) time.Duration { return time.Second << (try - 1) }

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}
