package uipathapi

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// The retry policy of UiPath's own SDK.
const (
	maxAttempts   = 5
	firstBackoff  = time.Second
	maxBackoff    = 10 * time.Second
	maxRetryAfter = 2 * time.Minute
)

const maxReply = 32 << 20

// Client calls one service of a tenant. It is safe for concurrent use.
type Client struct {
	base        string
	header      http.Header
	http        *http.Client
	logger      *slog.Logger
	credentials clientcredentials.Config
	// ownScopes means that the user chose the scopes.
	ownScopes bool

	// renewing guards token. It is a channel so that waiting for it can be cancelled.
	renewing chan struct{}
	token    *oauth2.Token
}

// Request is one call.
type Request struct {
	Method string
	// Path is under the service's address.
	Path  string
	Query url.Values
	// JSON is encoded as the body. Without it, Body and ContentType are sent.
	JSON        any
	Body        []byte
	ContentType string
	// Creates marks a call that makes something new each time it gets through. It
	// is repeated only when the service is known to have turned it away.
	Creates bool

	blob *Blob // replaces the address and headers
}

// WithScopes returns a client with a token of its own. Asking for a scope that was
// not granted fails, so the calls that need one must not share a token with the rest.
func (c *Client) WithScopes(scopes ...string) *Client {
	if c.ownScopes {
		return c
	}
	other := &Client{base: c.base, header: c.header, http: c.http, logger: c.logger, credentials: c.credentials, renewing: make(chan struct{}, 1)}
	other.credentials.Scopes = scopes
	return other
}

// Address returns the full address of a path.
func (c *Client) Address(path string) string { return c.base + path }

// Get decodes the reply to a GET into reply.
func (c *Client) Get(ctx context.Context, path string, query url.Values, reply any) error {
	return c.Do(ctx, Request{Method: http.MethodGet, Path: path, Query: query}, reply)
}

// Post makes a call that does no harm if it is repeated.
func (c *Client) Post(ctx context.Context, path string, body, reply any) error {
	return c.Do(ctx, Request{Method: http.MethodPost, Path: path, JSON: body}, reply)
}

// Create makes a call that must not be repeated. See [Request.Creates] and [Uncertain].
func (c *Client) Create(ctx context.Context, path string, body, reply any) error {
	return c.Do(ctx, Request{Method: http.MethodPost, Path: path, JSON: body, Creates: true}, reply)
}

// Do makes the call and decodes its JSON into reply, unless that is nil. A *[]byte
// takes the body as it is. Every error names the route.
func (c *Client) Do(ctx context.Context, r Request, reply any) (err error) {
	if r.JSON != nil {
		r.ContentType = "application/json"
		if r.Body, err = json.Marshal(r.JSON); err != nil {
			return err
		}
	}
	body, failure := c.retry(ctx, r)
	if failure != nil {
		failure.route = r.Method + " " + r.Path
		return failure
	}
	switch reply := reply.(type) {
	case nil:
	case *[]byte:
		*reply = body
	default:
		if err := json.Unmarshal(body, reply); err != nil {
			return Unexpected(r.Method, r.Path, err.Error())
		}
	}
	return nil
}

func (c *Client) retry(ctx context.Context, r Request) ([]byte, *callError) {
	var refused *oauth2.Token
	for attempt := 1; ; attempt++ {
		var body []byte
		token, failure := c.currentToken(ctx, refused)
		if failure == nil {
			body, failure = c.send(ctx, r, token)
		}
		switch {
		case failure == nil:
			return body, nil
		case ctx.Err() != nil:
			return nil, &callError{cause: ctx.Err(), uncertain: failure.uncertain}
		case failure.status == http.StatusUnauthorized && token != nil && refused == nil:
			refused = token
			continue
		case attempt >= maxAttempts, !failure.transient, r.Creates && failure.uncertain:
			return nil, failure
		}
		wait := backoff(attempt, failure.retryAfter)
		c.logger.InfoContext(ctx, "calling UiPath again", "route", r.Method+" "+r.Path, "wait", wait, "status", failure.status)
		if err := Sleep(ctx, wait); err != nil {
			return nil, &callError{cause: err}
		}
	}
}

func backoff(attempt int, retryAfter string) time.Duration {
	if seconds, err := strconv.ParseUint(retryAfter, 10, 32); err == nil {
		return min(time.Duration(seconds)*time.Second, maxRetryAfter)
	}
	wait := firstBackoff << (attempt - 1)
	return min(wait+rand.N(wait/2), maxBackoff)
}

// Sleep waits for d, or until ctx ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// currentToken returns a token other than the refused one. Callers that were
// refused together share one renewal.
func (c *Client) currentToken(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, *callError) {
	select {
	case c.renewing <- struct{}{}:
		defer func() { <-c.renewing }()
	case <-ctx.Done():
		return nil, &callError{cause: ctx.Err()}
	}
	if c.token != refused && c.token.Valid() {
		return c.token, nil
	}
	token, err := c.credentials.Token(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	if err != nil {
		return nil, tokenError(&c.credentials, err)
	}
	c.token = token
	return token, nil
}

// SignIn reports whether the credentials get a token.
func (c *Client) SignIn(ctx context.Context) error {
	if _, failure := c.currentToken(ctx, nil); failure != nil {
		return failure.cause
	}
	return nil
}

func (c *Client) send(ctx context.Context, r Request, token *oauth2.Token) ([]byte, *callError) {
	address, header := c.base+r.Path, c.header
	if r.blob != nil {
		address, header = r.blob.URI, r.blob.header()
	} else if len(r.Query) > 0 {
		address += "?" + r.Query.Encode()
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, address, bytes.NewReader(r.Body))
	if err != nil {
		return nil, &callError{cause: withoutAddress(err)}
	}
	request.Header.Set("Accept", "application/json")
	request.Header.Set("User-Agent", "flakewarden")
	if r.ContentType != "" {
		request.Header.Set("Content-Type", r.ContentType)
	}
	maps.Copy(request.Header, header)
	if r.blob == nil || r.blob.RequiresAuth {
		token.SetAuthHeader(request)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, &callError{cause: withoutAddress(err), transient: interrupted(err), uncertain: true}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply+1))
	switch {
	case response.StatusCode/100 != 2:
		return nil, statusError(response, body)
	case err != nil:
		return nil, &callError{cause: err, transient: true, uncertain: true}
	case len(body) > maxReply:
		return nil, &callError{cause: fmt.Errorf("the reply is larger than %d MiB", maxReply>>20), uncertain: true}
	}
	return body, nil
}

// withoutAddress drops the address from an error, since a blob's holds its access key.
func withoutAddress(err error) error {
	if u, ok := errors.AsType[*url.Error](err); ok {
		return u.Err
	}
	return err
}

// Blob says where the content of an Orchestrator attachment is.
type Blob struct {
	URI          string
	RequiresAuth bool
	Headers      struct{ Keys, Values []string }
}

func (b *Blob) header() http.Header {
	header := http.Header{}
	for i := range min(len(b.Headers.Keys), len(b.Headers.Values)) {
		header.Set(b.Headers.Keys[i], b.Headers.Values[i])
	}
	return header
}

// Download gets a blob's content. The token goes along only if the blob asks for it.
func (c *Client) Download(ctx context.Context, blob Blob) (reply []byte, err error) {
	const name = "the attachment's content"
	u, err := url.Parse(blob.URI)
	if err != nil || u.Host == "" {
		return nil, Unexpected(http.MethodGet, name, `"BlobFileAccess" has no usable "Uri"`)
	}
	if err := requireTLS(u); err != nil {
		return nil, err
	}
	err = c.Do(ctx, Request{Method: http.MethodGet, Path: name, blob: &blob}, &reply)
	return reply, err
}
