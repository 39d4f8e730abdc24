package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/internal/httpretry"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// params is a set of the parts of a request that some servers refuse.
// A model's name does not tell which, so the server's answer decides.
type params uint32

const (
	schemaParam params = 1 << iota
	// jsonParam asks for any JSON, where the schema is not sent.
	jsonParam
	temperatureParam
	// maxTokensParam names the limit max_tokens, and not max_completion_tokens.
	maxTokensParam
)

func (p params) has(param params) bool { return p&param != 0 }

// rejection is a server's error.
type rejection struct {
	status  int
	message string
}

// rejectionOf returns nil for an answer. Some gateways send an error with the status 200.
func rejectionOf(try httpretry.Try) error {
	var body struct{ Error any }
	_ = json.Unmarshal(try.Body, &body) // An error need not be JSON.
	if try.Status() == http.StatusOK && body.Error == nil {
		return nil
	}
	message, _ := body.Error.(string)
	if details, ok := body.Error.(object); ok {
		message, _ = details["message"].(string)
	}
	return &rejection{try.Status(), cmp.Or(message, string(try.Body))}
}

func (r *rejection) Error() string {
	said := fmt.Sprintf("the server answered %d: %q", r.status, text.Line(redact.Secrets(r.message), 150))
	switch {
	case r.status == http.StatusUnauthorized:
		return said + "; check the key"
	case r.status == http.StatusNotFound:
		return said + "; check the model's name and URL"
	case r.invalid() && r.mentions("max_tokens", "max_completion_tokens", "context"):
		return said + "; lower model.reply_tokens, or use a model with a longer context"
	}
	return said
}

func (r *rejection) invalid() bool {
	return r.status == http.StatusBadRequest || r.status == http.StatusUnprocessableEntity
}

func (r *rejection) mentions(words ...string) bool {
	message := strings.ToLower(r.message)
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(message, word) })
}

// blames returns those of the params sent that the next request should do without, if any.
func (r *rejection) blames(sent params) params {
	// Some local servers report a schema that they cannot use as their own fault.
	if !r.invalid() && r.status != http.StatusInternalServerError && r.status != http.StatusNotImplemented {
		return 0
	}
	format := cmp.Or(sent&schemaParam, sent&jsonParam)
	switch {
	case sent.has(temperatureParam) && r.mentions("temperature"):
		return temperatureParam
	case sent.has(maxTokensParam) && r.mentions("max_tokens", "max_completion_tokens"):
		return maxTokensParam
	case format != 0 && r.mentions("schema", "format", "output_config", "grammar", "structured"):
		return format
	case r.invalid(): // It does not say what is wrong, so try the plainest request.
		return sent &^ maxTokensParam
	}
	return 0
}

const (
	// maxTries lets a busy server be waited out twice.
	maxTries = 3
	// statusOverloaded is Anthropic's own.
	statusOverloaded = 529
)

// waitOutBusyServer repeats nothing else, since a request that got through is paid for.
func waitOutBusyServer(try httpretry.Try) httpretry.Decision {
	if !busy(try) {
		return httpretry.Decision{}
	}
	wait, ok := httpretry.RetryAfter(try.Response)
	if !ok {
		wait = httpretry.Backoff(try.Number)
	}
	if deadline, ok := try.Request.Context().Deadline(); ok && wait > time.Until(deadline) {
		return httpretry.Decision{} // The server's own words say more than a time-out would.
	}
	return httpretry.Decision{Retry: true, Refused: true, Wait: wait}
}

func busy(try httpretry.Try) bool {
	switch try.Status() {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable, statusOverloaded:
		return true
	}
	// A gateway may pass the word on under a status of its own.
	return try.Status() >= http.StatusInternalServerError && bytes.Contains(bytes.ToLower(try.Body), []byte("overloaded"))
}
