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
	const (
		refused  = "dial tcp 10.0.0.1:5432: connection refused"
		local    = "dial tcp 127.0.0.1:5432: connection refused"
		gitReset = "fatal: unable to access 'https://github.com/a/b/': Recv failure: Connection reset by peer"
		npm503   = "npm error 503 Service Unavailable - GET https://registry.npmjs.org/b"
		diskFull = "tar: a.o: Cannot write: No space left on device"
	)
	for _, c := range []struct {
		message, log string
		want         evidence.Cause
	}{
		{"write /tmp/a: no space left on device", "", evidence.DiskFull},
		{"toomanyrequests: You have reached your pull rate limit", "", evidence.ImagePull},
		{"lookup db: no such host", gitDNS, evidence.DNS},
		{"dial tcp 10.0.0.1:5432: i/o timeout", gitReset, evidence.Network},
		{"GET https://registry.npmjs.org/a returned 503", npm503, evidence.Outage},
		{"connect to github.com:443: connection refused", gitReset, evidence.Network},
		{"out of disk space", diskFull, evidence.DiskFull},
		{local, "2026-03-01T09:00:00Z ##[error]The runner has received a shutdown signal.", evidence.LostRunner},
		{local, "ERROR: Job failed (system failure): pod is gone", evidence.LostRunner},
		{local, "[ 81.2] Out of memory: Killed process 412 (postgres)", evidence.OutOfMemory},
		{"2026-03-01 09:00:00 ERROR write /tmp/a: no space left on device", "", evidence.DiskFull},

		{refused, "", ""},
		{refused, gitDNS, ""},
		{refused, gitReset, ""},
		{local, gitDNS, ""},
		{local, diskFull, ""},
		{"out of disk space", gitDNS, ""},
		{"GET /orders returned 503", gitReset, ""},
		{"GET /orders returned 503", npm503, ""},
		{"GET https://registry.npmjs.org.shop.io/a returned 503", npm503, ""},
		{gitDNS, gitDNS, ""},
		{"werkzeug.exceptions.TooManyRequests: 429 Too Many Requests", "", ""},
		{"ERROR:cache:[Errno 28] No space left on device\n" + local, "", ""},
		{"cache is off: no space left on device\n    a_test.go:9: " + local, "", ""},
		{"java.net.UnknownHostException: db", "", ""},
		{"got 3, want 4", gitDNS, ""},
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
