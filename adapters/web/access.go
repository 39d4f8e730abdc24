package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
)

// Token identifies whoever presents its secret, on the sign-in page or as
// "Authorization: Bearer SECRET".
type Token struct {
	// Name is what decisions are recorded under.
	Name string
	// Secret has at least 16 characters, and should be random.
	Secret string
	// ReadOnly keeps the holder, such as a metrics scraper, from deciding.
	ReadOnly bool
}

// ParseTokens reads NAME:TOKEN and NAME:TOKEN:read-only, one a line or between commas.
// Lines that start with # are passed over. An error names the source, and never quotes
// the content, which may be a secret.
func ParseTokens(source, content string) ([]Token, error) {
	var tokens []Token
	for line := range strings.Lines(content) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		for entry := range strings.SplitSeq(line, ",") {
			name, rest, named := strings.Cut(entry, ":")
			secret, right, limited := strings.Cut(rest, ":")
			if !named || limited && !strings.EqualFold(strings.TrimSpace(right), "read-only") {
				const neither = "%s: token %d is neither NAME:TOKEN nor NAME:TOKEN:read-only"
				return nil, fmt.Errorf(neither, source, len(tokens)+1)
			}
			token := Token{Name: strings.TrimSpace(name), Secret: strings.TrimSpace(secret), ReadOnly: limited}
			tokens = append(tokens, token)
		}
	}
	return tokens, nil
}

// Readers says who may read without an identity. Deciding always needs one.
type Readers int

const (
	// LocalReaders lets in requests that come from loopback, are addressed to it, and show no
	// sign of a proxy. One on the same machine that leaves no sign makes every request look so.
	LocalReaders Readers = iota
	// IdentifiedReaders lets nobody in without an identity.
	IdentifiedReaders
	// AllReaders lets in everyone who reaches the handler.
	AllReaders
)

const minSecret = 16

// ServeOn resolves the HOST:PORT that the caller is about to listen on, and settles who
// may read there. Off loopback, or with Hosts, it asks readers for an identity and adds
// the address's own name to Hosts. So set Tokens, Identify and Hosts first.
func (o *Options) ServeOn(addr string) (*net.TCPAddr, error) {
	address, err := net.ResolveTCPAddr("tcp", addr)
	if err != nil {
		return nil, fmt.Errorf("--addr takes HOST:PORT, such as 127.0.0.1:8080: %w", err)
	}
	// Another host name on loopback means a proxy, whose visitors are not local.
	if address.IP.IsLoopback() && len(o.Hosts) == 0 {
		return address, nil
	}
	if len(o.Tokens) == 0 && o.Identify == nil {
		return nil, errors.New("off loopback, or with --allow-host, the dashboard needs authentication: " +
			"set FLAKEWARDEN_TOKENS=NAME:TOKEN, or give --tokens-file")
	}
	o.Readers = IdentifiedReaders
	if host, _, _ := net.SplitHostPort(addr); host != "" {
		o.Hosts = append(slices.Clip(o.Hosts), host)
	}
	return address, nil
}

func (o *Options) checkAccess() error {
	for i, t := range o.Tokens {
		// A token is named by its place, since a secret may have been put where the name belongs.
		switch {
		case strings.TrimSpace(t.Name) == "":
			return fmt.Errorf("token %d has no name to record decisions under", i+1)
		case len(t.Secret) < minSecret:
			return fmt.Errorf("token %d is shorter than %d characters; make one with 'openssl rand -hex 16'", i+1, minSecret)
		case slices.ContainsFunc(o.Tokens[:i], func(u Token) bool { return u.Secret == t.Secret }):
			return fmt.Errorf("token %d repeats an earlier one; give each person their own", i+1)
		}
	}
	if o.Readers == IdentifiedReaders && len(o.Tokens) == 0 && o.Identify == nil {
		return errors.New("reading needs an identity, but there is no token or other way to get one")
	}
	return nil
}

// visitor is who made a request. Its zero value is nobody.
type visitor struct {
	Name      string
	MayDecide bool
	// Session is whether they signed in here, and so can sign out.
	Session bool
}

func (d *Dashboard) identify(r *http.Request) visitor {
	if d.options.Identify != nil {
		if name := strings.TrimSpace(d.options.Identify(r)); name != "" {
			return visitor{Name: name, MayDecide: true}
		}
	}
	if scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		if t, ok := d.token(secret); ok {
			return visitor{Name: t.Name, MayDecide: !t.ReadOnly}
		}
	}
	if t, ok := d.signedIn(r); ok {
		return visitor{Name: t.Name, MayDecide: !t.ReadOnly, Session: true}
	}
	return visitor{}
}

// token compares digests, so that the time taken tells nothing of a secret or its length.
func (d *Dashboard) token(secret string) (Token, bool) {
	given := sha256.Sum256([]byte(strings.TrimSpace(secret)))
	for _, t := range d.options.Tokens {
		if want := sha256.Sum256([]byte(t.Secret)); hmac.Equal(given[:], want[:]) {
			return t, true
		}
	}
	return Token{}, false
}

func (d *Dashboard) mayRead(r *request) bool {
	local := isLoopback(hostname(r.RemoteAddr)) && isLoopback(hostname(r.Host)) && !proxied(r.Request)
	return r.visitor.Name != "" || d.options.Readers == AllReaders || d.options.Readers == LocalReaders && local
}

// proxied reports whether a proxy passed the request on, for a visitor who may be anywhere.
func proxied(r *http.Request) bool {
	signs := []string{"forwarded", "via", "real-ip", "client-ip", "connecting-ip", "x-original-", "x-envoy-"}
	for name := range r.Header {
		name = strings.ToLower(name)
		isSign := func(sign string) bool { return strings.HasPrefix(name, sign) || strings.Contains(name, "-"+sign) }
		if slices.ContainsFunc(signs, isSign) {
			return true
		}
	}
	// A bare proxy_pass of nginx adds no header, but it speaks HTTP/1.0, as no browser does.
	return !r.ProtoAtLeast(1, 1)
}

// errUnidentified says how to get the identity that the request lacks.
func (d *Dashboard) errUnidentified() error {
	if len(d.options.Tokens) == 0 && d.options.Identify == nil {
		return refuse(http.StatusUnauthorized, "Deciding, and reading from another machine or through a proxy, "+
			"need a token. This dashboard has none: start it with FLAKEWARDEN_TOKENS=NAME:TOKEN.")
	}
	return refuse(http.StatusUnauthorized,
		`This needs an identity. Sign in, or send a token as "Authorization: Bearer TOKEN".`)
}

func (d *Dashboard) knownHost(r *http.Request) bool {
	host := hostname(r.Host)
	if local, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok && host == hostname(local.String()) {
		return true
	}
	isHost := func(known string) bool { return hostname(known) == host }
	return isLoopback(host) || slices.ContainsFunc(d.options.Hosts, isHost)
}

func hostname(hostPort string) string {
	if host, _, err := net.SplitHostPort(hostPort); err == nil {
		hostPort = host
	}
	return strings.ToLower(strings.Trim(hostPort, "[]."))
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}
