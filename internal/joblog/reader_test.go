package joblog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/joblog"
)

func assertCauses(t *testing.T, causes map[string]evidence.Cause) {
	t.Helper()
	for log, want := range causes {
		got, _ := joblog.Read(log).Explain(evidence.Result{})
		assert.Equal(t, want, got.Cause, log)
	}
}

func TestToolsWording(t *testing.T) {
	assertCauses(t, map[string]evidence.Cause{
		"npm error code ECONNRESET": evidence.Network,
		"[ERROR] Could not transfer artifact org.mockito:mockito-core:jar:1 (https://repo.maven.apache.org): Connection reset": evidence.Network,
		"a.go:3:2: a.dev/b@v1.0.0: Get \"https://proxy.golang.org/a.zip\": unexpected EOF":                                     evidence.Network,
		"HTTPError: 502 Server Error: Bad Gateway for url: https://files.shop.io/a.whl":                                        evidence.Outage,
		"E: Failed to fetch http://deb.debian.org/debian/pool/main/a/a_1_all.deb  404  Not Found":                              evidence.Outage,
		"#7 12.31 curl: (22) The requested URL returned error: 503":                                                            evidence.Outage,
		"10%\r20%\rcurl: (56) Connection reset by peer":                                                                        evidence.Network,
		"npm error request to https://registry.npmjs.org/a failed, reason: certificate has expired":                            evidence.Network,
		"failed to do request: lookup quay.io on 127.0.0.1:53: server misbehaving":                                             evidence.DNS,
		"ERROR: a/BUILD:1:1: failed: Failed to fetch blobs because they do not exist remotely.":                                evidence.Outage,
		"failed: 4 errors during bulk transfer:\nio.netty.channel.ConnectTimeoutException: connection timed out":               evidence.Network,
		"a.c:9:1: fatal error: error writing to /tmp/a.s: No space left on device":                                             evidence.DiskFull,
		"The command \"make\" exited with 137.":                                                                                evidence.OutOfMemory,

		"Could not transfer artifact a:b:pom:1 from/to a (https://repo.shop.io): Unknown host repo.shop.io":          evidence.DNS,
		"[ERROR] Failed to execute goal (inject-version): No space left on device":                                   evidence.DiskFull,
		"build\tfetch\t2026-03-01T09:00:00Z ##[group]Run actions/setup-go@v5\n##[endgroup]\n##[error]read timed out": evidence.Network,

		"Could not transfer artifact a:b:pom:1-SNAPSHOT from/to a (https://repo.shop.io): Unknown host repo.shop.io": "",
		"##[group]Run actions/github-script@v7\n##[endgroup]\n##[error]read timed out":                               "",
		"the window timed out\ntoo many attempts, giving up":                                                         "",
		"$ curl https://get.shop.io/a\ncurl: (52) Empty reply from server":                                           evidence.Network,
		"Connecting to shop.io (shop.io)|192.0.2.1|:443... failed: Connection timed out.":                            evidence.Network,

		"curl: (52) Empty reply from server":                                          "",
		"+ curl localhost:80/ready\ncurl: (22) The requested URL returned error: 503": "",
		"go: downloading a.dev/b v1.0.0\ndial tcp 10.0.0.2:5432: connection refused":  "",
		"Pulling from library/a\nPull complete\nInternal Server Error":                "",
		"npm error Test timed out after 5000ms":                                       "",
		"Error response from daemon: dockerfile parse error: unexpected EOF":          "",
		"tests timed out\nThe command \"make\" exited with 137.":                      "",
		"\"OOMKilled\": false,":                                                       "",
		"Downloading https://shop.io/a.jar (503 KB)":                                  "",
		"3. https://shop.io/docs Connection timed out":                                "",
		"Get \"https://api.example.com/a\": i/o timeout":                              "",
		"curl: (56) Recv failure: Connection reset by peer (localhost:80)":            "",
		"curl: (60) certificate has expired":                                          "",
		"E: Failed to fetch https://shop.io/apt/dists/a/Release  404  Not Found":      "",
		"mock registry: failed to download a: 503 Service Unavailable":                "",
		"  ✓ survives no space left on device":                                        "",
		"failed to download a: connection reset\nfailed to download b: HTTP 404 ":     "",
	})
}

func TestMessagesThatADefectGivesToo(t *testing.T) {
	for _, log := range []string{
		"Error: name \"builder\" is in use: container already exists",
		"Job for docker.service failed because the control process exited with error code.",
		"error execution phase wait-control-plane: couldn't initialize a Kubernetes cluster",
		"error: timed out waiting for the condition on nodes/worker",
		"Error: given PID did not die within timeout",
		"failed to acquire lease shop/leader",
		"rpc error: code = Unavailable desc = error reading from server: EOF",
		"io.netty.channel.ConnectTimeoutException: connection timed out: orders/10.0.0.2:80",
		"urllib3.exceptions.ReadTimeoutError: HTTPConnectionPool(host='orders', port=80): Read timed out.",
		"failed: 4 errors during bulk transfer:\nHttpException: 401 Unauthorized",
	} {
		assertCauses(t, map[string]evidence.Cause{log: ""})
	}
}

func TestWarningCountsOnlyIfTheToolGivesUp(t *testing.T) {
	const (
		retry  = "WARNING: Retrying (Retry(total=0)) after connection broken by 'read timed out': /simple/a/\n"
		noneOf = "ERROR: Could not find a version that satisfies the requirement a==9 "
	)
	assertCauses(t, map[string]evidence.Cause{
		retry + noneOf + "(from versions: none)": evidence.Network,
		retry + noneOf + "(from versions: 1, 2)": "",
		noneOf + "(from versions: none)":         "",
		retry:                                    "",
		retry + strings.Repeat("collecting\n", 20) + noneOf + "(from versions: none)": "",
	})
}

func TestOnlyTheFailedStepTestifies(t *testing.T) {
	const (
		step   = "##[group]Run make\nmake\n##[endgroup]\n"
		failed = "##[error]Process completed with exit code 1.\n"
		stop   = "The command \"make\" exited with 2.\n"
		after  = "Running after_script\n"
	)
	assertCauses(t, map[string]evidence.Cause{
		step + gitDNS + failed + "Post job cleanup.\n" + strings.Repeat("saved successfully\n", 1000): evidence.DNS,
		step + "logged an AssertionError\n" + step + gitDNS + failed:                                  evidence.DNS,
		gitDNS + stop + "$ make report\nThe command \"make report\" exited with 0.\n":                 evidence.DNS,
		gitDNS + after + "$ make clean\ncleaned successfully\n":                                       evidence.DNS,
		after + "ERROR: Job failed (system failure): pod is gone":                                     evidence.LostRunner,

		step + gitDNS + step + failed:                           "",
		step + failed + step + gitDNS + failed:                  "",
		step + gitDNS + failed + step + failed:                  "",
		"##[group]Run a\n" + gitDNS + "##[endgroup]\n" + failed: "",
		gitDNS + "$ make\n" + stop:                              "",
		stop + gitDNS:                                           "",
		"$ make\n" + after + gitDNS:                             "",
	})
}

func TestFaultMustBeWhatEndedTheJob(t *testing.T) {
	const full = "cp: error writing 'a': No space left on device\n"
	assertCauses(t, map[string]evidence.Cause{
		gitDNS + "make: *** [all] Error 1\nremoved successfully":    evidence.DNS,
		gitDNS + strings.Repeat("\tat a.B.c(B.java:1)\n", 500):      evidence.DNS,
		"AssertionError\n" + strings.Repeat("passed\n", 500) + full: evidence.DiskFull,
		"AssertionError\n" + full:                                   "",
		full + "error: could not compile `a`":                       evidence.DiskFull,

		"error: could not compile `a`\n" + full:           "",
		gitDNS + "make: *** [all] Error 1\nBUILD SUCCESS": "",
		gitDNS + strings.Repeat("compiling\n", 150):       "",
	})
}

func TestFindingsOnTheCodeOutrankAFault(t *testing.T) {
	for _, finding := range []string{
		"Tests:       2 failed, 9 passed", "=== 1 failed, 3 passed in 2s ===", "12 examples, 1 failure", "CartTest > adds FAILED", "FAILED a.py::test_b",
		"a.py:1:80: E501 line too long", "✖ 3 problems (3 errors, 0 warnings)", "error[E0308]: mismatched types", "a.ts(1,2): error TS2304: no such name",
	} {
		assertCauses(t, map[string]evidence.Cause{gitDNS + finding: "", finding + "\n" + gitDNS: ""})
	}
	assertCauses(t, map[string]evidence.Cause{"12 examples, 0 failures\n" + gitDNS: evidence.DNS})
}
