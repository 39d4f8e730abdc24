package rules

import (
	"net"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func network() *Rule {
	return &Rule{
		ID: "network", Category: Network, Summary: "The test calls an outside host",
		Fix: "Serve the reply from the test",
		Idioms: map[string]string{
			"go":         "use httptest.NewServer",
			"python":     "use responses or respx",
			"java":       "use MockWebServer or WireMock",
			"javascript": "use msw or nock",
		},
		check: checkNetwork,
	}
}

func checkNetwork(t *syntax.Test, report reporter) {
	if t.Has(syntax.MockNet) {
		return
	}
	for n := range t.With(syntax.Request) {
		host, _ := destination(n)
		switch {
		case !outside(host) || rerouted(t, n):
		case expectsError(n), t.Has(syntax.Raises), t.Has(syntax.Listen),
			n.Enclosing(syntax.Try) != nil, dropsResult(n):
			report(n, Medium, 0.5, "Names the outside host "+quote(host)+
				"; if the call gets that far, the outcome depends on the network.")
		default:
			report(n, Critical, 0.9, "Calls "+quote(host)+", so it fails whenever that host, DNS or the network does.")
		}
	}
}

// dropsResult reports whether Go code keeps only a call's error, as it does when it expects one.
func dropsResult(n *syntax.Node) bool { return n.AssignedTo() != nil && n.AssignedTo().Text == "_" }

// rerouted reports whether a request goes through a transport or proxy that the test supplies.
func rerouted(t *syntax.Test, n *syntax.Node) bool {
	words := []string{"transport", "proxy", "proxies", "dispatcher", "agent", "adapter", "mount", "resolver"}
	if r := n.Receiver(); r != nil && r.Resolve().Mentions(append(words, "mock", "fake")...) {
		return true
	}
	reroutes := func(root *syntax.Node) bool { return root.Contains(n) && root.Mentions(words...) }
	return slices.ContainsFunc(t.Reach, reroutes)
}

// destination returns the constant host and port that a call is given.
func destination(call *syntax.Node) (host, port string) {
	operands := addressParts(call, 0)
	for i, operand := range operands {
		text, whole := operand.Prefix()
		if _, rest, isURL := strings.Cut(text, "://"); isURL {
			authority, _, hasPath := strings.Cut(rest, "/")
			if u, err := url.Parse("//" + authority); err == nil && (whole || hasPath) && !strings.HasPrefix(text, "file:") {
				return u.Hostname(), u.Port()
			}
		}
		if !whole || operand.Resolve().Kind == syntax.Number || strings.ContainsAny(text, "/ ") {
			continue
		}
		if host, port, err := net.SplitHostPort(text); err == nil {
			return host, port
		}
		// A bare name could as well be a file's, unless a port follows or it is all that is given.
		if i+1 < len(operands) && operands[i+1].Resolve().Kind == syntax.Number {
			return text, operands[i+1].Resolve().Text
		}
		if len(operands) == 1 && call.Kind == syntax.Call && looksUp(call) {
			return text, ""
		}
	}
	return "", ""
}

// looksUp reports whether a call takes a host's name, and not a URL that may be relative.
func looksUp(call *syntax.Node) bool {
	return call.Kids[0].Mentions("lookup", "byname", "smtp", "ftp")
}

// addressParts returns a call's arguments, and those of the addresses and tuples that it is made of.
func addressParts(call *syntax.Node, depth int) []*syntax.Node {
	const maxDepth = 6
	operands := call.Kids
	if call.Kind == syntax.Call {
		operands = call.Args()
	}
	var parts []*syntax.Node
	if r := call.Receiver(); r != nil && r.Resolve().Is(syntax.Address) && depth < maxDepth {
		parts = addressParts(r.Resolve(), depth+1)
	}
	for _, operand := range operands {
		value := operand.Resolve()
		wrapper := value.Is(syntax.Address) ||
			value.Kind == syntax.Collection && value.Path != "map" ||
			value.Text == "InetSocketAddress"
		named := slices.Contains([]string{"url", "host", "hostname", "port", "addr"}, strings.ToLower(operand.Text))
		switch {
		case wrapper && depth < maxDepth:
			parts = append(parts, addressParts(value, depth+1)...)
		case operand.Kind == syntax.Pair && named:
			parts = append(parts, operand.Last())
		case operand.Kind != syntax.Pair:
			parts = append(parts, operand)
		}
	}
	return parts
}

func outside(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		reserved := []string{"192.0.2.", "198.51.100.", "203.0.113.", "2001:db8:"}
		unrouted := slices.ContainsFunc(reserved, func(p string) bool { return strings.HasPrefix(host, p) })
		return ip.IsGlobalUnicast() && !ip.IsPrivate() && !unrouted
	}
	dot := strings.LastIndexByte(host, '.')
	privateEndings := []string{"", "test", "invalid", "localhost", "local", "example", "localdomain", "sock"}
	return dot > 0 && !slices.Contains(privateEndings, strings.ToLower(host[dot+1:]))
}
