package rules

import (
	"strconv"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

func fixedPort() *Rule {
	return &Rule{
		ID: "fixed-port", Category: Network, Summary: "The test listens on, or connects to, a fixed port",
		Fix:    "Listen on port 0 and ask which port was given",
		Idioms: map[string]string{"go": "or use httptest.NewServer"},
		check: func(t *syntax.Test, report reporter) {
			for n := range t.With(syntax.Listen) {
				if port := boundPort(n); port > 0 && !expectsError(n) && !dropsResult(n) {
					report(n, Critical, 0.9, "Listens on port "+strconv.Itoa(port)+", which another test or process may hold.")
				}
			}
			if t.Has(syntax.MockNet | syntax.Listen) {
				return
			}
			for n := range t.With(syntax.Request) {
				host, port := destination(n)
				local := host == "localhost" || host == "127.0.0.1" || host == "::1"
				if port != "" && port != "0" && local {
					report(n, Low, 0.6, "Connects to local port "+port+", so it depends on what is listening there.")
				}
			}
		},
	}
}

// boundPort returns the constant port that a call listens on, or 0.
func boundPort(call *syntax.Node) int {
	if r := call.Receiver(); r != nil && r.Resolve().Kind == syntax.Collection {
		call = r.Resolve() // an http.Server with its Addr
	}
	// A bare port comes first, or second after a host. Later numbers are backlogs.
	parts := addressParts(call, 0)
	for i, part := range parts[:min(2, len(parts))] {
		number, ok := part.Number()
		isPort := ok && number < 1<<16
		if isPort && (i == 0 || parts[0].Resolve().Kind == syntax.String || parts[0].Mentions("host")) {
			return int(number)
		}
	}
	_, port := destination(call)
	number, _ := strconv.Atoi(port)
	return number
}
