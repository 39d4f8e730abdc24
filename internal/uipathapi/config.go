// Package uipathapi is the client under the UiPath adapters: addresses, tokens,
// folder headers, paging and retries.
package uipathapi

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
	"golang.org/x/text/encoding/unicode"

	"github.com/flakewarden/flakewarden/internal/httpretry"
)

// Config has the fields of uipath.Tenant, which documents them.
type Config struct {
	URL, OrchestratorURL, TestManagerURL, TokenURL string

	ClientID, ClientSecret string
	Scopes                 []string

	FolderID              int64
	FolderKey, FolderPath string

	HTTPClient *http.Client
}

// Orchestrator returns a client of Orchestrator and Action Center. It asks for
// the scopes, unless the config has its own.
func Orchestrator(config Config, logger *slog.Logger, scopes ...string) (*Client, error) {
	c, err := newClient(config, config.OrchestratorURL, "orchestrator_", logger, scopes)
	if err != nil {
		return nil, err
	}
	c.header, err = folderHeader(config)
	return c, err
}

// TestManager returns a client of Test Manager, which knows no folders.
func TestManager(config Config, logger *slog.Logger, scopes ...string) (*Client, error) {
	return newClient(config, config.TestManagerURL, "testmanager_", logger, scopes)
}

func newClient(config Config, address, service string, logger *slog.Logger, scopes []string) (*Client, error) {
	if address == "" && config.URL == "" {
		return nil, errors.New("no UiPath address: set UIPATH_URL to the tenant's, as https://HOST/ORGANIZATION/TENANT")
	}
	if config.ClientID == "" || config.ClientSecret == "" {
		return nil, errors.New("no UiPath credentials: " +
			"set UIPATH_CLIENT_ID and UIPATH_CLIENT_SECRET to those of an external application")
	}
	base, err := parseAddress(cmp.Or(address, tenantRoot(config.URL)+"/"+service))
	if err != nil {
		return nil, err
	}
	token, err := parseAddress(cmp.Or(config.TokenURL, base.Scheme+"://"+base.Host+"/identity_/connect/token"))
	if err != nil {
		return nil, err
	}
	if len(config.Scopes) > 0 {
		scopes = config.Scopes
	}
	client := *cmp.Or(config.HTTPClient, &http.Client{Timeout: time.Minute})
	// A redirect leads to a sign-in page, and would take the secret along.
	client.CheckRedirect = httpretry.NoRedirects
	return &Client{
		base: strings.TrimRight(base.String(), "/"), http: &client, logger: Logger(logger), renewing: make(chan struct{}, 1),
		ownScopes: len(config.Scopes) > 0,
		credentials: clientcredentials.Config{
			ClientID: config.ClientID, ClientSecret: config.ClientSecret,
			TokenURL: token.String(), Scopes: scopes, AuthStyle: oauth2.AuthStyleInParams,
		},
	}, nil
}

// Logger returns l, or a silent logger for nil.
func Logger(l *slog.Logger) *slog.Logger { return cmp.Or(l, slog.New(slog.DiscardHandler)) }

// tenantRoot also accepts an address as copied from a browser, inside one of the services.
func tenantRoot(address string) string {
	for _, service := range []string{"/orchestrator_", "/testmanager_", "/actions_"} {
		address, _, _ = strings.Cut(address, service)
	}
	return strings.TrimRight(address, "/")
}

func parseAddress(address string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.User != nil || u.RawQuery != "" || u.Fragment != "" {
		// It is not quoted, since it may hold a password.
		return nil, errors.New("a UiPath address must have the form https://HOST/PATH, with no user, query or fragment")
	}
	return u, requireTLS(u)
}

func requireTLS(u *url.URL) error {
	ip, _ := netip.ParseAddr(u.Hostname())
	if u.Scheme == "https" || u.Scheme == "http" && (ip.IsLoopback() || u.Hostname() == "localhost") {
		return nil
	}
	return fmt.Errorf("%s://%s would be reached without encryption: use https", u.Scheme, u.Host)
}

func folderHeader(config Config) (http.Header, error) {
	header := http.Header{}
	if config.FolderID != 0 {
		header.Set("X-UIPATH-OrganizationUnitId", strconv.FormatInt(config.FolderID, 10))
	}
	if config.FolderKey != "" {
		header.Set("X-UIPATH-FolderKey", config.FolderKey)
	}
	if path := config.FolderPath; strings.ContainsFunc(path, func(r rune) bool { return r < ' ' || r > '~' }) {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte(path))
		if err != nil {
			return nil, fmt.Errorf("encode the folder path: %w", err)
		}
		header.Set("X-UIPATH-FolderPath-Encoded", base64.StdEncoding.EncodeToString(wide))
	} else if path != "" {
		header.Set("X-UIPATH-FolderPath", path)
	}
	if len(header) != 1 {
		return nil, errors.New("name one Orchestrator folder: " +
			"set exactly one of UIPATH_FOLDER_ID, UIPATH_FOLDER_KEY and UIPATH_FOLDER_PATH")
	}
	return header, nil
}
