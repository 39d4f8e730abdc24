package github

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"
)

const (
	maxTries       = 4
	requestTimeout = time.Minute
	maxReplyBytes  = 64 << 20
)

// patientTransport waits out rate limits, and repeats reads that meet a passing
// fault. It never repeats a write that may have been carried out.
type patientTransport struct {
	config *Config
	sleep  func(context.Context, time.Duration) error
}

func (t *patientTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	for try := 1; ; try++ {
		resp, body, err := t.once(req)
		wait := backoff(try)
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case err == nil && rateLimited(resp, body):
			if wait = t.limitWait(resp.Header, try); wait > t.config.MaxWait || try == maxTries {
				return nil, fmt.Errorf("%w; run this again after %s", ErrRateLimited, t.config.Now().Add(wait).UTC().Format(time.RFC3339))
			}
			t.config.Logger.WarnContext(ctx, "waiting for GitHub's rate limit", "for", wait)
		case err == nil && resp.StatusCode < 500, req.Method != http.MethodGet, try == maxTries:
			return resp, err
		}
		if err := t.sleep(ctx, wait); err != nil {
			return nil, err
		}
	}
}

// once reads the whole reply, so that the time limit covers it and not the waits between tries.
func (t *patientTransport) once(req *http.Request) (resp *http.Response, body []byte, err error) {
	ctx, cancel := context.WithTimeout(req.Context(), requestTimeout)
	defer cancel()
	req = req.Clone(ctx)
	if req.GetBody != nil {
		if req.Body, err = req.GetBody(); err != nil {
			return nil, nil, err
		}
	}
	if resp, err = t.config.Transport.RoundTrip(req); err != nil {
		return nil, nil, err
	}
	defer resp.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes)); err != nil {
		return nil, nil, err
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, body, nil
}

// rateLimited tells a limit from a missing permission, which is a 403 too.
func rateLimited(resp *http.Response, body []byte) bool {
	return resp.StatusCode == http.StatusTooManyRequests || resp.StatusCode == http.StatusForbidden &&
		(resp.Header.Get("Retry-After") != "" || resp.Header.Get("X-Ratelimit-Remaining") == "0" || bytes.Contains(body, []byte("rate limit")))
}

func (t *patientTransport) limitWait(header http.Header, try int) time.Duration {
	if seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && header.Get("X-Ratelimit-Remaining") == "0" {
		return max(time.Unix(reset, 0).Sub(t.config.Now()), 0) + time.Second
	}
	return time.Minute << (try - 1)
}

func backoff(try int) time.Duration { return time.Second << (try - 1) }

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
