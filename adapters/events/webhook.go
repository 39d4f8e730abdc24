package events

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"
)

// SignatureHeader carries a post's [Signature].
const SignatureHeader = "X-Flakewarden-Signature-256"

// Signature returns "sha256=" and the body's HMAC-SHA256, in hexadecimal. Compare it with [hmac.Equal].
func Signature(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return "sha256=" + hex.EncodeToString(mac.Sum(nil))
}

// Webhook posts each event as a JSON object. No error names its URL, which may hold a key.
type Webhook struct {
	URL string
	// Secret signs the posts, and is required.
	Secret string
}

// postTimeout bounds one post.
const postTimeout = 10 * time.Second

// Deliver posts the feed's events that this URL has not had, as [Feed.Follow] gives them.
func (w Webhook) Deliver(ctx context.Context, feed Feed) error {
	u, err := url.Parse(w.URL)
	switch {
	case err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https":
		return errors.New("the webhook's URL must start with http:// or https://")
	case w.Secret == "":
		return errors.New("the webhook has no secret to sign with")
	}
	return feed.Follow(ctx, "webhook "+w.URL, w.post)
}

func (w Webhook) post(ctx context.Context, e Event) error {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	body, err := json.Marshal(e)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(SignatureHeader, Signature(w.Secret, body))
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	// A transport follows no redirect, and its errors lack the URL. The next delivery is the retry.
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return fmt.Errorf("post to the webhook: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the webhook answered with the status %d", response.StatusCode)
	}
	return nil
}
