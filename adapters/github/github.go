// Package github works inside GitHub: it reads history from past workflow runs,
// reports verdicts, keeps an issue for each costly flake, retries jobs that the
// environment failed, and puts proposals to people.
//
// Nothing is written to GitHub unless [Config.Write] is set. Each write is
// preceded by a look at what is there, so any call can be repeated, also after
// an error. Calls that write must not overlap across processes, since GitHub
// cannot create something only if it is missing.
package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	gh "github.com/google/go-github/v93/github"

	"github.com/flakewarden/flakewarden/internal/httpretry"
)

// The errors that callers may tell apart with [errors.Is].
var (
	// ErrRateLimited means that GitHub asks for a longer wait than [Config.MaxWait].
	ErrRateLimited = errors.New("GitHub's rate limit is used up")
	// ErrForbidden means that the token lacks a permission, as a fork's does for every write.
	ErrForbidden = errors.New("the token lacks a permission")
)

// Config holds a client's settings. Only Repository is required.
type Config struct {
	// Repository is "owner/name".
	Repository string
	// Token is sent to the API's host, and to no other.
	Token string
	// URL is the API's address, or an Enterprise server's. The default is https://api.github.com.
	URL string
	// Login is the account that the token writes as; only its comments and issues are
	// taken for the client's own. The default is the token's user or, for an app's
	// token, which has none, "github-actions[bot]".
	Login string

	// Write lets the client change things on GitHub.
	Write bool
	// OnChange hears of each change that was made or, without Write, would be.
	OnChange func(Change)

	// MaxWait is the longest wait for a rate limit to end. The default is five minutes.
	MaxWait time.Duration
	// Transport carries requests, and must add no credentials. The default is [http.DefaultTransport].
	Transport http.RoundTripper
	// Logger hears of waits, and of what was passed over.
	Logger *slog.Logger
	// Now is the clock. The default is [time.Now].
	Now func() time.Time
}

// Change is one write to GitHub.
type Change struct {
	// Action is "check", "comment", "open", "update", "close", "reopen", "ask", "retry" or "delete".
	Action string `json:"action"`
	// Summary says what is done, in the imperative. It may hold untrusted text.
	Summary string `json:"summary"`
	// Written is false if writing is off.
	Written bool `json:"written"`
}

// Client works on one repository. It is safe for concurrent use.
type Client struct {
	config      Config
	owner, name string
	api         *gh.Client
	downloads   *http.Client // has no token
	transport   *httpretry.Transport

	login atomic.Pointer[string]
	// writing keeps one goroutine's look and write from straddling another's.
	writing sync.Mutex
	desk    reviewDesk
}

var repositoryName = regexp.MustCompile(`^([\w-]+)/([\w.-]*[\w-][\w.-]*)$`)

// New returns a client. It makes no request.
func New(config Config) (*Client, error) {
	parts := repositoryName.FindStringSubmatch(config.Repository)
	if parts == nil {
		return nil, fmt.Errorf("the repository %q is not of the form owner/name", config.Repository)
	}
	base, err := apiURL(config.URL)
	if err != nil {
		return nil, err
	}
	config.MaxWait = cmp.Or(config.MaxWait, 5*time.Minute)
	config.Transport = cmp.Or(config.Transport, http.DefaultTransport)
	config.Logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	if config.Now == nil {
		config.Now = time.Now
	}

	c := &Client{config: config, owner: parts[1], name: parts[2]}
	c.downloads = &http.Client{Transport: config.Transport, Timeout: downloadTimeout}
	c.transport = c.apiTransport()
	options := []gh.ClientOptionsFunc{
		gh.WithTransport(c.transport),
		gh.WithURLs(&base, &base),
		gh.WithUserAgent("flakewarden"),
		gh.WithDisableRateLimitCheck(),
	}
	if token := strings.TrimSpace(config.Token); token != "" {
		options = append(options, gh.WithAuthToken(token))
	}
	c.api, err = gh.NewClient(options...)
	if err != nil {
		return nil, err
	}
	return c, nil
}

// apiURL returns the root of the API that address stands for.
func apiURL(address string) (string, error) {
	u, err := url.Parse(cmp.Or(address, "https://api.github.com"))
	if err != nil || u.Host == "" || u.User != nil {
		return "", errors.New("GitHub's address must look like https://github.example.com/api/v3")
	}
	ip, _ := netip.ParseAddr(u.Hostname())
	if local := ip.IsLoopback() || u.Hostname() == "localhost"; u.Scheme != "https" && (u.Scheme != "http" || !local) {
		return "", fmt.Errorf("GitHub's address %s must start with https://, or the token would travel in the clear", address)
	}
	u.Host, u.Path = strings.ToLower(u.Host), strings.TrimRight(u.Path, "/")
	switch {
	case u.Path != "", strings.HasPrefix(u.Host, "api."):
	case u.Host == "github.com", strings.HasSuffix(u.Host, ".ghe.com"):
		u.Host = "api." + u.Host
	default:
		u.Path = "/api/v3"
	}
	return u.String() + "/", nil
}

// self returns the login that the client writes as.
func (c *Client) self(ctx context.Context) (string, error) {
	if c.config.Login != "" {
		return c.config.Login, nil
	} else if known := c.login.Load(); known != nil {
		return *known, nil
	}
	login := "github-actions[bot]"
	if c.config.Token != "" {
		switch user, _, err := c.api.Users.Get(ctx, ""); {
		case err == nil:
			login = user.GetLogin()
		case status(err) != http.StatusForbidden:
			return "", explain("find the token's account", err)
		}
	}
	c.login.Store(&login)
	return login, nil
}

// checkAuthor stops a client that would never recognise what it wrote, and so write it again and again.
func checkAuthor(author *gh.User, self string) error {
	if !strings.EqualFold(author.GetLogin(), self) {
		return fmt.Errorf("the token writes as %s, not %s; give that as the login", author.GetLogin(), self)
	}
	return nil
}

// status returns the HTTP status that err reports, or 0.
func status(err error) int {
	if reply, ok := errors.AsType[*gh.ErrorResponse](err); ok && reply.Response != nil {
		return reply.Response.StatusCode
	}
	return 0
}

// explain says what failed and, where the status tells, what to do about it.
func explain(doing string, err error) error {
	if err == nil {
		return nil
	}
	switch status(err) {
	case http.StatusUnauthorized:
		return fmt.Errorf("%s: the token is missing, wrong or expired: %w", doing, err)
	case http.StatusForbidden:
		return fmt.Errorf("%s: %w (docs/github.md lists them): %w", doing, ErrForbidden, err)
	case http.StatusNotFound:
		return fmt.Errorf("%s: check the name, and that the token can see the repository: %w", doing, err)
	}
	return fmt.Errorf("%s: %w", doing, err)
}

// fullPages asks for the largest pages that GitHub gives.
func fullPages() gh.ListOptions { return gh.ListOptions{PerPage: 100} }
