package uipathapi

import (
	"bytes"
	"context"
	"errors"
	"maps"
	"math/rand/v2"
	"net/http"
	"time"

	"golang.org/x/oauth2"

	"github.com/flakewarden/flakewarden/internal/httpretry"
)

// The retry policy of UiPath's own SDK.
const (
	maxTries      = 5
	maxBackoff    = 10 * time.Second
	maxRetryAfter = 2 * time.Minute
)

const maxReply = 32 << 20

// call is one request, across its tries.
type call struct {
	client  *Client
	request Request
	// token went with the latest try, and refused is the one that a 401 answered.
	token, refused *oauth2.Token
	// status is that of the latest try.
	status int
}

// do returns the body of the reply.
func (c *call) do(ctx context.Context) ([]byte, *callError) {
	req, failure := c.httpRequest(ctx)
	if failure != nil {
		return nil, failure
	}
	transport := httpretry.Transport{
		Send:       c.send,
		Read:       httpretry.AtMost(maxReply),
		Policy:     c.retryPolicy,
		Tries:      maxTries,
		Idempotent: !c.request.Creates,
		Sleep:      c.sleep,
	}
	last, err := transport.Do(req)
	failure = failureOf(last)
	switch {
	case failure != nil && ctx.Err() != nil:
		return nil, &callError{cause: ctx.Err(), uncertain: failure.uncertain}
	case failure != nil:
		return nil, failure
	case err != nil:
		return nil, &callError{cause: err}
	}
	return last.Body, nil
}

func (c *call) httpRequest(ctx context.Context) (*http.Request, *callError) {
	r := c.request
	address, header := c.client.base+r.Path, c.client.header
	if r.blob != nil {
		address, header = r.blob.URI, r.blob.header()
	} else if len(r.Query) > 0 {
		address += "?" + r.Query.Encode()
	}
	req, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(r.Body))
	if err != nil {
		// The error is not quoted, since a blob's address holds its access key.
		return nil, &callError{cause: errors.New("the address is not valid")}
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", "flakewarden")
	if r.ContentType != "" {
		req.Header.Set("Content-Type", r.ContentType)
	}
	maps.Copy(req.Header, header)
	return req, nil
}

// send signs in as part of the try, so that a busy token service is tried again too.
func (c *call) send(req *http.Request) (*http.Response, error) {
	token, failure := c.client.currentToken(req.Context(), c.refused)
	if failure != nil {
		return nil, failure
	}
	c.token = token
	if c.request.blob == nil || c.request.blob.RequiresAuth {
		token.SetAuthHeader(req)
	}
	return c.client.http.Do(req)
}

func (c *call) retryPolicy(try httpretry.Try) httpretry.Decision {
	c.status = try.Status()
	failure := failureOf(try)
	switch {
	case failure == nil:
		return httpretry.Decision{}
	case c.status == http.StatusUnauthorized && c.refused == nil:
		c.refused = c.token
		return httpretry.Decision{Retry: true, Refused: true}
	}
	wait := backoff(try.Number, failure.response)
	return httpretry.Decision{Retry: failure.transient, Refused: !failure.uncertain, Wait: wait}
}

func backoff(try int, resp *http.Response) time.Duration {
	wait, ok := httpretry.RetryAfter(resp)
	if ok {
		return min(wait, maxRetryAfter)
	}
	wait = httpretry.Backoff(try)
	return min(wait+rand.N(wait/2), maxBackoff)
}

func (c *call) sleep(ctx context.Context, wait time.Duration) error {
	route := c.request.route()
	c.client.logger.InfoContext(ctx, "calling UiPath again", "route", route, "wait", wait, "status", c.status)
	return httpretry.Sleep(ctx, wait)
}
