package joblog_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/joblog"
)

var (
	loggerLayouts = []string{
		"INFO %s", "WARN %s", "ERROR %s",
		"2026/03/01 09:00:00 %s",
		`time=2026-03-01T09:00:00Z level=error msg="%s"`,
		`{"level":50,"time":1772355600,"msg":"%s"}`,
		"09:00:00.123 [main] ERROR c.e.shop.Sync - %s",
		"2026-03-01T09:00:00.123Z ERROR 41 --- [main] c.e.shop.Sync : %s",
		"2026-03-01T09:00:00.123Z\tERROR\tshop/sync.go:41\t%s",
		"ERROR:shop.sync:%s",
		"2026-03-01 09:00:00,123 - shop.sync - ERROR - %s",
		"2026-03-01 09:00:00,123 [ERROR] %s",
		"ERROR    shop.sync:sync.py:41 %s",
		"E0301 09:00:00.123456      41 sync.go:41] %s",
		"E, [2026-03-01T09:00:00.123 #41] ERROR -- : %s",
		"[2026-03-01T09:00:00+00:00] app.ERROR: %s",
		"[09:00:00 ERR] %s", "ERRO[0003] %s", "SEVERE: %s",
		"api-1  | %s", "[pod/api-0/api] %s",
	}
	// plainLayouts cannot be told from a tool's.
	plainLayouts = []string{"%s", "error: %s", "ERROR: %s", "[ERROR] %s", "##[error]%s"}

	applicationsWords = []string{
		"server restarted with the new configuration",
		"created incident 42 for customer",
		"database outage in progress",
		"orders was unavailable for 10 minutes",
		"failed to fetch prices: 503 Service Unavailable",
		"failed to fetch https://api.github.com/user: connection reset by peer",
		"could not transfer funds: connection timed out",
		"upload failed: lookup files: temporary failure in name resolution",
		"failed to push notification: i/o timeout",
		"cURL error 28: Connection timed out",
		"API rate limit exceeded for tenant 7",
		"tenant 7 is out of disk space",
		"pod was evicted, rescheduling",
		"container api was OOMKilled",
		"worker ended with exit status 137",
		"device 7 lost communication with the server",
		"agent was removed from the queue",
	}
	toolsWords = []string{
		"cache write: no space left on device",
		"Cannot connect to the Docker daemon at unix:///var/run/docker.sock",
		"fatal: unable to access 'https://github.com/a/b/': Could not resolve host: github.com",
	}
)

// forEachLine calls check with each of the words in each layout, with and without a CI system's timestamp.
func forEachLine(layouts, words []string, check func(line string)) {
	for _, layout := range layouts {
		for _, said := range words {
			check(fmt.Sprintf(layout, said))
			check("2026-03-01T09:00:01.1234567Z " + fmt.Sprintf(layout, said))
		}
	}
}

func TestAnApplicationsLineExplainsNoTest(t *testing.T) {
	check := func(line string) {
		log := joblog.Read(line)
		for _, message := range []string{
			"dial tcp 127.0.0.1:5432: connect: connection refused", "dial tcp 10.0.0.7:5432: i/o timeout",
			"GET /orders returned 503", "lookup db: no such host", "export stopped: disk full",
		} {
			_, explained := log.Explain(evidence.Result{Test: evidence.Test{Name: "TestA"}, Message: message})
			assert.False(t, explained, "%s | %s", message, line)
		}
	}
	forEachLine(loggerLayouts, applicationsWords, check)
	forEachLine(plainLayouts, applicationsWords, check)
	forEachLine(loggerLayouts, toolsWords, check)
}

func TestALoggerExplainsADeadJobOnlyInAToolsWords(t *testing.T) {
	forEachLine(loggerLayouts, applicationsWords, func(line string) {
		assertCauses(t, map[string]evidence.Cause{line: ""})
	})
	assertCauses(t, map[string]evidence.Cause{
		`level=error msg="write /var/lib/a: no space left on device"`:              evidence.DiskFull,
		"ERROR failed to fetch prices\njava.net.SocketException: Connection reset": "",
	})
}
