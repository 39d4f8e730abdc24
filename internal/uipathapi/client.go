package uipathapi

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/url"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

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

func (r Request) route() string { return r.Method + " " + r.Path }

// WithScopes returns a client with a token of its own. Asking for a scope that was
// not granted fails, so the calls that need one must not share a token with the rest.
func (c *Client) WithScopes(scopes ...string) *Client {
	if c.ownScopes {
		return c
	}
	other := &Client{
		base: c.base, header: c.header, http: c.http, logger: c.logger, credentials: c.credentials,
		renewing: make(chan struct{}, 1),
	}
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
	body, failure := (&call{client: c, request: r}).do(ctx)
	if failure != nil {
		failure.route = r.route()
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

// currentToken returns a token other than the refused one. Callers that were
// refused together share one renewal.
func (c *Client) currentToken(ctx context.Context, refused *oauth2.Token) (*oauth2.Token, *callError) {
	select {
	case c.renewing <- struct{}{}:
		defer func() { <-c.renewing }()
	case <-ctx.Done():
		return nil, &callError{cause: ctx.Err()}
	}
	if c.token == refused {
		c.token = nil
	}
	// A source keeps the context that it was made with, so each caller makes its own.
	source := c.credentials.TokenSource(context.WithValue(ctx, oauth2.HTTPClient, c.http))
	token, err := oauth2.ReuseTokenSource(c.token, source).Token()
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
