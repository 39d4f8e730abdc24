package github

import (
	"bytes"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/flakewarden/flakewarden/internal/httpretry"
)

const (
	maxTries       = 4
	requestTimeout = time.Minute
	maxReplyBytes  = 64 << 20
)

// apiTransport waits out rate limits, and repeats reads that meet a passing fault.
func (c *Client) apiTransport() *httpretry.Transport {
	once := &http.Client{Transport: c.config.Transport, Timeout: requestTimeout, CheckRedirect: httpretry.NoRedirects}
	return &httpretry.Transport{
		Send:   once.Do,
		Read:   httpretry.AtMost(maxReplyBytes),
		Policy: c.retryPolicy,
		Tries:  maxTries,
		Sleep:  httpretry.Sleep,
	}
}

func (c *Client) retryPolicy(try httpretry.Try) httpretry.Decision {
	if !rateLimited(try) {
		failed := try.Err != nil || try.Status() >= http.StatusInternalServerError
		return httpretry.Decision{Retry: failed, Wait: httpretry.Backoff(try.Number)}
	}
	wait := c.limitWait(try)
	if wait > c.config.MaxWait || try.Number == maxTries {
		end := c.config.Now().Add(wait).UTC().Format(time.RFC3339)
		return httpretry.Decision{Err: fmt.Errorf("%w; run this again after %s", ErrRateLimited, end)}
	}
	c.config.Logger.WarnContext(try.Request.Context(), "waiting for GitHub's rate limit", "for", wait)
	return httpretry.Decision{Retry: true, Refused: true, Wait: wait}
}

// rateLimited tells a limit from a missing permission, which is a 403 too.
func rateLimited(try httpretry.Try) bool {
	if try.Status() != http.StatusForbidden {
		return try.Status() == http.StatusTooManyRequests
	}
	header := try.Response.Header
	return header.Get("Retry-After") != "" || quotaUsedUp(header) || bytes.Contains(try.Body, []byte("rate limit"))
}

func quotaUsedUp(header http.Header) bool { return header.Get("X-Ratelimit-Remaining") == "0" }

func (c *Client) limitWait(try httpretry.Try) time.Duration {
	wait, ok := httpretry.RetryAfter(try.Response)
	if ok {
		return wait
	}
	header := try.Response.Header
	reset, err := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	if err == nil && quotaUsedUp(header) {
		return max(time.Unix(reset, 0).Sub(c.config.Now()), 0) + time.Second
	}
	return time.Minute << (try.Number - 1)
}
