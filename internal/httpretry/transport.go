// Package httpretry repeats HTTP requests for every service that flakewarden calls.
//
// Each service has a policy that says which tries are worth repeating, and after what
// wait. Whatever the policy says, a write that may have been carried out is not
// repeated, and no error names the address, which can hold a key.
package httpretry

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/hashicorp/go-retryablehttp"
)

// Transport is an [http.RoundTripper] that repeats requests. Send, Policy and Tries are
// required. It is safe for concurrent use if its functions are.
type Transport struct {
	// Send makes one try, and may change the request that it is given. To bound a try
	// and not the waits between tries, use the Do method of a client with a time-out.
	Send func(*http.Request) (*http.Response, error)
	// Read returns what is kept of a reply's body. It is part of the try, so a reply
	// that breaks off can be asked for again. Without it the body is left to the caller.
	Read func(io.Reader) ([]byte, error)
	// Policy is asked about every try, the last one too.
	Policy func(Try) Decision
	// Tries is the most that are made of one request.
	Tries int
	// Idempotent says that the requests do no harm if they get through twice.
	// Without it, only a GET is taken to be so.
	Idempotent bool
	// Sleep waits between tries. The default is [Sleep].
	Sleep func(context.Context, time.Duration) error
}

// Try is one sending of a request, and what came of it.
type Try struct {
	// Number counts from 1.
	Number int
	// Request is the request as the caller gave it.
	Request *http.Request
	// Response is nil if none came.
	Response *http.Response
	// Body is what [Transport.Read] kept.
	Body []byte
	// Err is why no response came, or why its body could not be read.
	Err error
}

// Status returns the response's status code, or 0 if none came.
func (t Try) Status() int {
	if t.Response == nil {
		return 0
	}
	return t.Response.StatusCode
}

// Decision is a policy's answer. The zero value ends the call with the try's own outcome.
type Decision struct {
	// Retry asks for another try, after Wait.
	Retry bool
	Wait  time.Duration
	// Refused says that the service is known not to have acted, so even a write may be repeated.
	Refused bool
	// Err is the call's error if no other try follows.
	Err error
}

// RoundTrip returns the response to the last try, whatever its status. It follows no redirect.
func (t *Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	last, err := t.Do(req)
	if err != nil {
		return nil, err
	}
	return last.Response, nil
}

// Do returns the last try, even beside an error. The caller has a body to close only
// if the error is nil and the transport has no Read.
func (t *Transport) Do(req *http.Request) (Try, error) {
	if req.Body != nil {
		defer req.Body.Close()
	}
	// The library replaces the body of the request that it is given.
	repeatable, err := retryablehttp.FromRequest(req.Clone(req.Context()))
	if err != nil {
		return Try{}, err
	}
	c := &call{transport: t, last: Try{Request: req}}
	client := &retryablehttp.Client{
		HTTPClient:   &http.Client{Transport: c, CheckRedirect: NoRedirects},
		RetryMax:     t.Tries - 1,
		CheckRetry:   c.checkRetry,
		Backoff:      c.wait,
		PrepareRetry: func(*http.Request) error { return c.interrupted },
		// The library's own error for a call that it gives up names the address.
		ErrorHandler: retryablehttp.PassthroughErrorHandler,
	}
	resp, err := client.Do(repeatable)
	if err != nil && resp != nil {
		_ = resp.Body.Close()
	}
	return c.last, withoutAddress(err)
}

// NoRedirects is the CheckRedirect of a client that hands a redirect to its caller.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// call is the state of one request across its tries.
type call struct {
	transport *Transport
	last      Try
	decision  Decision
	// interrupted is why the latest wait ended early.
	interrupted error
}

// RoundTrip makes one try.
func (c *call) RoundTrip(req *http.Request) (*http.Response, error) {
	c.last = Try{Number: c.last.Number + 1, Request: c.last.Request}
	resp, err := c.transport.Send(req.Clone(req.Context()))
	if err != nil {
		c.last.Err = withoutAddress(err)
		return nil, c.last.Err
	}
	c.last.Response = resp
	if c.transport.Read == nil {
		return resp, nil
	}
	c.last.Body, c.last.Err = c.transport.Read(resp.Body)
	_ = resp.Body.Close()
	resp.Body = io.NopCloser(bytes.NewReader(c.last.Body))
	if c.last.Err != nil {
		return nil, c.last.Err
	}
	return resp, nil
}

func (c *call) checkRetry(ctx context.Context, _ *http.Response, err error) (bool, error) {
	// A reply that came whole stands though ctx has ended since: the service has acted.
	if err != nil && ctx.Err() != nil {
		return false, ctx.Err()
	}
	c.decision = c.transport.Policy(c.last)
	harmless := c.decision.Refused || c.transport.Idempotent || c.last.Request.Method == http.MethodGet
	return c.decision.Retry && harmless && !errors.Is(err, ErrTooLarge), c.decision.Err
}

// wait sleeps here and leaves the library nothing to wait for, since its timer cannot be replaced.
func (c *call) wait(_, _ time.Duration, _ int, _ *http.Response) time.Duration {
	sleep := c.transport.Sleep
	if sleep == nil {
		sleep = Sleep
	}
	c.interrupted = sleep(c.last.Request.Context(), c.decision.Wait)
	return 0
}

// withoutAddress removes the wrapper in which an [http.Client] names the address.
func withoutAddress(err error) error {
	//nolint:errorlint // One further in belongs to an error that Send has worded itself.
	if wrapper, ok := err.(*url.Error); ok {
		return wrapper.Err
	}
	return err
}
