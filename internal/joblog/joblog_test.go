package joblog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/joblog"
)

const gitDNS = "fatal: unable to access 'https://github.com/a/b/': Could not resolve host: github.com\n"

func TestJobThatDied(t *testing.T) {
	for log, want := range map[string]evidence.Cause{
		gitDNS: evidence.DNS,
		"2026-03-01T09:00:00.1Z \x1b[31m##[error]The runner has received a shutdown signal.\x1b[0m\r\n": evidence.LostRunner,
		"tar: a.o: Cannot write: No space left on device":                                               evidence.DiskFull,
		"c++: fatal error: Killed signal terminated program cc1plus":                                    evidence.OutOfMemory,
		"Error response from daemon: Get \"https://example.com/v2/\": net/http: TLS handshake timeout":  evidence.ImagePull,
		"error: failed to get `a` as a dependency\n\nCaused by:\n  [28] Timeout was reached":            evidence.Network,
		"> Could not GET 'https://example.com/a.pom'. Received status code 502 from server":             evidence.Outage,

		"":                   "",
		"connection refused": "",
		"Error: timed out":   "",
		"curl: (7) Failed to connect to localhost port 80: Connection refused": "",
		"curl: (6) Could not resolve host: exmaple.com":                        "",
		"Error response from daemon: manifest unknown":                         "",
		"WARNING: failed to download a: connection reset":                      "",
		"    disk_test.go:9: write: no space left on device":                   "",
		"java.lang.OutOfMemoryError: Java heap space":                          "",
		gitDNS + "Cloned successfully\nmake: *** Error 1":                      "",
		gitDNS + "./a.go:3:2: undefined: total":                                "",
		gitDNS + "--- FAIL: TestTotal (0.00s)":                                 "",
		gitDNS + "npm error code E404":                                         "",
		gitDNS + strings.Repeat("compiling\n", 1000):                           "",
	} {
		got, ok := joblog.Read(log).Explain(evidence.Result{})
		assert.Equal(t, want, got.Cause, log)
		assert.Equal(t, want != "", ok, log)
	}
}

func TestFailedTest(t *testing.T) {
	const refused = "dial tcp 10.0.0.1:5432: connection refused"
	for _, c := range []struct {
		message, log string
		want         evidence.Cause
	}{
		{"write /tmp/a: no space left on device", "", evidence.DiskFull},
		{"toomanyrequests: You have reached your pull rate limit", "", evidence.ImagePull},
		{refused, "ops: database outage in progress", evidence.Outage},
		{"lookup db: no such host", gitDNS, evidence.DNS},
		{refused, "ops: the package mirror answered 502 for about 10 minutes", evidence.Outage},
		{refused, "vault was unreachable from 09:10 to 09:25", evidence.Outage},
		{refused, "ldap has been unavailable since 09:10", evidence.Outage},
		{refused, "GET /orders returned 503 after 30s", ""},
		{refused, "orders returned 503 for 2 requests", ""},
		{refused, "orders returned 500 for 5 minutes", ""},
		{refused, "localhost:8080 was unreachable for 60s", ""},
		{refused, "gave up waiting: app was unavailable for 2 minutes", ""},
		{refused, "alert if orders is unavailable for 5m", ""},
		{refused, "", ""},
		{refused, "creating data/cloud-incidents", ""},
		{"dial tcp 127.0.0.1:80: connection refused", gitDNS, ""},
		{"out of disk space", gitDNS, ""},
		{refused, "no incidents today", ""},
		{refused, "the outage was resolved", ""},
		{refused, "=== RUN TestOutage", ""},
		{"service unavailable during outage", "service unavailable during outage", ""},
		{"java.net.UnknownHostException: db", "", ""},
		{"got 3, want 4", gitDNS + "outage in progress", ""},
		{"nil pointer dereference", gitDNS, ""},
		{`expected "no space left on device", got nil`, "", ""},
	} {
		got, _ := joblog.Read(c.log).Explain(evidence.Result{Test: evidence.Test{Name: "TestA"}, Message: c.message})
		assert.Equal(t, c.want, got.Cause, "%s | %s", c.message, c.log)
	}
}

func TestStatementPointsAtItsLine(t *testing.T) {
	got, _ := joblog.Read("one\r\n" + gitDNS).Explain(evidence.Result{})
	assert.Equal(t, joblog.Statement{Cause: evidence.DNS, Line: strings.TrimSpace(gitDNS), LineNumber: 2}, got)
}

func BenchmarkRead(b *testing.B) {
	log := strings.Repeat("2026-03-01T09:00:00Z [INFO] Compiling 12 source files to /src/target/classes\n", 13000)
	b.SetBytes(int64(len(log)))
	for b.Loop() {
		joblog.Read(log)
	}
}
