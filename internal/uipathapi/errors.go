package uipathapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/flakewarden/flakewarden/internal/httpretry"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// callError is why a call failed.
type callError struct {
	route string
	cause error
	// response is the refusal of the service or of its token service, if one came.
	response *http.Response
	// status is 0 if the service did not answer.
	status   int
	notFound bool
	// transient means that another attempt may succeed.
	transient bool
	// uncertain means that the service may have acted all the same.
	uncertain bool
}

func (e *callError) Error() string { return e.route + ": " + e.cause.Error() }
func (e *callError) Unwrap() error { return e.cause }

// Uncertain reports whether the call that failed with err may have taken effect.
func Uncertain(err error) bool {
	e, ok := errors.AsType[*callError](err)
	return ok && e.uncertain
}

// NotFound reports whether the service said that what was asked for does not exist.
func NotFound(err error) bool {
	e, ok := errors.AsType[*callError](err)
	return ok && e.notFound
}

// BadRequest reports whether the service did not understand the call.
func BadRequest(err error) bool {
	e, ok := errors.AsType[*callError](err)
	return ok && e.status == http.StatusBadRequest
}

// Unexpected returns the error for a successful reply of the wrong shape.
func Unexpected(method, path, what string) error {
	return &callError{route: method + " " + path, cause: fmt.Errorf("unexpected reply: %s", Quote(what)), uncertain: true}
}

// Quote makes the service's words fit for an error message.
func Quote(s string) string { return text.Line(redact.Secrets(text.Head(s, 4<<10)), 300) }

func transientStatus(status int) bool {
	const gatewayGaveUp = 524
	return slices.Contains([]int{
		http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusBadGateway,
		http.StatusServiceUnavailable, http.StatusGatewayTimeout, gatewayGaveUp,
	}, status)
}

// interrupted tells a time-out or a dropped connection from a wrong address or certificate.
func interrupted(err error) bool {
	if e, ok := errors.AsType[net.Error](err); ok && e.Timeout() {
		return true
	}
	op, ok := errors.AsType[*net.OpError](err)
	return ok && (op.Op == "read" || op.Op == "write") || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// failureOf returns why a try failed, or nil if it did not.
func failureOf(try httpretry.Try) *callError {
	noToken, ok := errors.AsType[*callError](try.Err)
	switch {
	case ok:
		return noToken
	case try.Response != nil && try.Status()/100 != 2:
		return statusError(try.Response, try.Body)
	case try.Err != nil:
		cutShort := try.Response != nil
		return &callError{cause: try.Err, transient: cutShort || interrupted(try.Err), uncertain: true}
	}
	return nil
}

func statusError(response *http.Response, body []byte) *callError {
	var said struct {
		Message, Title string
		// ErrorCode is a number from Orchestrator and a word from Test Manager.
		ErrorCode json.RawMessage
	}
	_ = json.Unmarshal(body, &said) // A gateway answers in HTML, which leaves the status to speak.
	status, code := response.StatusCode, strings.Trim(string(said.ErrorCode), `"`)
	message := strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
	if words := cmp.Or(said.Message, said.Title); words != "" {
		message += ": " + Quote(words)
	}
	if code != "" && code != "null" {
		message += " (code " + Quote(code) + ")"
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		message += "; check the application's scopes, and its roles in the folder or project"
	case status/100 == 3:
		message += "; check the organization and tenant in the address"
	}
	return &callError{
		cause: errors.New(message), status: status, response: response,
		notFound:  status == http.StatusNotFound || code == "itemNotFound",
		transient: transientStatus(status), uncertain: status >= 500 || status == http.StatusRequestTimeout,
	}
}

// tokenError leaves out the reply's body, which might repeat the request.
func tokenError(credentials *clientcredentials.Config, err error) *callError {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return &callError{cause: fmt.Errorf("get a token: %w", err), transient: interrupted(err)}
	}
	status := refusal.Response.StatusCode
	code := Quote(refusal.ErrorCode)
	message := strings.TrimSpace(fmt.Sprintf("get a token from %s: %d %s", credentials.TokenURL, status, code))
	switch {
	case refusal.ErrorCode == "invalid_scope":
		scopes := strings.Join(credentials.Scopes, " ")
		message += fmt.Sprintf("; grant the application %s, or set UIPATH_SCOPES to what it has", scopes)
	case status == http.StatusBadRequest, status == http.StatusUnauthorized:
		message += "; check UIPATH_CLIENT_ID and UIPATH_CLIENT_SECRET"
	case !transientStatus(status):
		message += "; set UIPATH_TOKEN_URL if the tenant signs in elsewhere"
	}
	return &callError{cause: errors.New(message), response: refusal.Response, transient: transientStatus(status)}
}
