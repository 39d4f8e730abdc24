package httpretry_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/httpretry"
)

const address = "http://service.invalid/blob?key=hunter2"

// Beside statuses, a service can be told to answer in these ways.
const (
	dropped  = -1
	cutShort = -2
)

var errCut = errors.New("cut short")

// service gives its answers in order, and then repeats the last.
type service struct {
	answers []int
	// bodies has the body of each request.
	bodies []string
	// open counts the replies that were not closed.
	open int
}

type replyBody struct {
	io.Reader
	service *service
}

func (b replyBody) Close() error {
	b.service.open--
	return nil
}

func (s *service) send(req *http.Request) (*http.Response, error) {
	answer := s.answers[min(len(s.bodies), len(s.answers)-1)]
	sent, err := io.ReadAll(req.Body)
	if err != nil {
		return nil, err
	}
	s.bodies = append(s.bodies, string(sent))

	var body io.Reader = strings.NewReader("reply")
	switch answer {
	case dropped:
		return nil, &url.Error{Op: req.Method, URL: req.URL.String(), Err: io.EOF}
	case cutShort:
		answer, body = http.StatusOK, iotest.ErrReader(errCut)
	}
	s.open++
	header := http.Header{"Location": {"/elsewhere"}}
	return &http.Response{StatusCode: answer, Header: header, Body: replyBody{body, s}}, nil
}

// transport has a policy that asks to repeat every failure.
func (s *service) transport() *httpretry.Transport {
	return &httpretry.Transport{
		Send:  s.send,
		Read:  httpretry.AtMost(1 << 20),
		Tries: 3,
		Policy: func(try httpretry.Try) httpretry.Decision {
			return httpretry.Decision{
				Retry:   try.Err != nil || try.Status() >= http.StatusBadRequest,
				Refused: try.Status() == http.StatusTooManyRequests,
				Wait:    httpretry.Backoff(try.Number),
			}
		},
		Sleep: func(context.Context, time.Duration) error { return nil },
	}
}

func request(ctx context.Context, t *testing.T, method string) *http.Request {
	req, err := http.NewRequestWithContext(ctx, method, address, strings.NewReader("payload"))
	require.NoError(t, err)
	return req
}

func TestWhatIsRepeated(t *testing.T) {
	for name, tc := range map[string]struct {
		method     string
		idempotent bool
		answers    []int
		tries      int
		status     int
		err        error
	}{
		"a success":         {method: "GET", answers: []int{200}, tries: 1, status: 200},
		"a redirect":        {method: "GET", answers: []int{302}, tries: 1, status: 302},
		"a read that fails": {method: "GET", answers: []int{503, dropped, 200}, tries: 3, status: 200},
		"a read cut short":  {method: "GET", answers: []int{cutShort, 200}, tries: 2, status: 200},
		"a lasting fault":   {method: "GET", answers: []int{503}, tries: 3, status: 503},
		"a dropped read":    {method: "GET", answers: []int{dropped}, tries: 3, err: io.EOF},
		"a refused write":   {method: "POST", answers: []int{429, 201}, tries: 2, status: 201},
		"a failed write":    {method: "POST", answers: []int{429, 503}, tries: 2, status: 503},
		"a dropped write":   {method: "PATCH", answers: []int{dropped}, tries: 1, err: io.EOF},
		"a write cut short": {method: "PUT", answers: []int{cutShort}, tries: 1, status: 200, err: errCut},
		"a harmless write":  {method: "POST", idempotent: true, answers: []int{503, 200}, tries: 2, status: 200},
	} {
		t.Run(name, func(t *testing.T) {
			s := &service{answers: tc.answers}
			transport := s.transport()
			transport.Idempotent = tc.idempotent

			last, err := transport.Do(request(t.Context(), t, tc.method))

			assert.Equal(t, tc.err, err, "an error is bare, without the address")
			assert.Equal(t, tc.status, last.Status())
			assert.Equal(t, tc.tries, last.Number)
			assert.Equal(t, strings.Repeat("payload", tc.tries), strings.Join(s.bodies, ""))
			assert.Zero(t, s.open)
		})
	}
}

func TestAClientGetsTheLastReplyWhole(t *testing.T) {
	for name, read := range map[string]func(io.Reader) ([]byte, error){"kept": httpretry.AtMost(5), "streamed": nil} {
		s := &service{answers: []int{503}}
		transport := s.transport()
		transport.Read = read

		resp, err := (&http.Client{Transport: transport}).Do(request(t.Context(), t, "GET"))
		require.NoError(t, err, name)
		body, err := io.ReadAll(resp.Body)
		require.NoError(t, err, name)
		require.NoError(t, resp.Body.Close(), name)

		assert.Equal(t, "reply", string(body), name)
		assert.Zero(t, s.open, name)
	}
}

func TestAReplyOverTheLimitIsNotAskedForAgain(t *testing.T) {
	s := &service{answers: []int{200}}
	transport := s.transport()
	transport.Read = httpretry.AtMost(4)
	_, err := transport.Do(request(t.Context(), t, "GET"))
	require.ErrorIs(t, err, httpretry.ErrTooLarge)
	assert.Len(t, s.bodies, 1)
}

func TestThePolicysErrorCountsOnlyAtTheEnd(t *testing.T) {
	limited := errors.New("limited")
	for want, answers := range map[error][]int{nil: {429, 200}, limited: {429}} {
		s := &service{answers: answers}
		transport := s.transport()
		transport.Policy = func(try httpretry.Try) httpretry.Decision {
			if try.Status() == http.StatusOK {
				return httpretry.Decision{}
			}
			return httpretry.Decision{Retry: true, Err: limited}
		}
		_, err := transport.Do(request(t.Context(), t, "GET"))
		assert.Equal(t, want, err)
	}
}

func TestEachTryStartsFromTheCallersRequest(t *testing.T) {
	s := &service{answers: []int{503}}
	transport := s.transport()
	transport.Send = func(req *http.Request) (*http.Response, error) {
		assert.Empty(t, req.Header.Get("Authorization"))
		req.Header.Set("Authorization", "token")
		return s.send(req)
	}
	req := request(t.Context(), t, "GET")
	last, err := transport.Do(req)
	require.NoError(t, err)
	assert.Equal(t, 3, last.Number)
	assert.Empty(t, req.Header)
}

func TestWaitsLastUntilTheContextEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &service{answers: []int{503}}
		transport := s.transport()
		transport.Sleep = nil

		start := time.Now()
		_, err := transport.Do(request(t.Context(), t, "GET"))
		require.NoError(t, err)
		assert.Equal(t, 3*time.Second, time.Since(start), "no wait follows the last try")

		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		start, s.bodies = time.Now(), nil
		_, err = transport.Do(request(ctx, t, "GET"))
		require.ErrorIs(t, err, context.DeadlineExceeded)
		assert.Equal(t, 2*time.Second, time.Since(start))
		assert.Len(t, s.bodies, 2)
	})
}

func TestAWriteThatWasAnsweredOutlastsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	s := &service{answers: []int{201}}
	transport := s.transport()
	transport.Send = func(req *http.Request) (*http.Response, error) {
		defer cancel()
		return s.send(req)
	}
	last, err := transport.Do(request(ctx, t, "POST"))
	require.NoError(t, err)
	assert.Equal(t, "reply", string(last.Body))
}

func TestRetryAfter(t *testing.T) {
	const none = -1
	for value, want := range map[string]time.Duration{
		"7": 7 * time.Second, "0": 0, "": none, "-1": none, "soon": none, "99999999999999999999": none,
	} {
		got, ok := httpretry.RetryAfter(&http.Response{Header: http.Header{"Retry-After": {value}}})
		assert.Equal(t, want != none, ok, value)
		assert.Equal(t, max(want, 0), got, value)
	}
	_, ok := httpretry.RetryAfter(nil)
	assert.False(t, ok)
}
