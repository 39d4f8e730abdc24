package control

import (
	"fmt"
	"strings"
)

// The text in this file imitates real tools. Do not fit it to the words that the
// engine looks for: the control is worth something only while it is independent.

// A language says how one ecosystem lays out its files and words its failures.
// Each message has one %d, for a value that varies.
type language struct {
	// suite and source are patterns for a module's name.
	suite, source string
	// trace is a pattern for a module, the function that failed, a line and the test.
	trace                    string
	flakes, timeouts, faults []string
	// unreachable is what a test says during an outage.
	unreachable string
	// race is a race detector's report, a pattern like trace, if the language has one.
	race, raceMessage string
}

var languages = []language{
	{
		suite: "example.com/shop/%s", source: "%[1]s/service.go",
		trace: "goroutine 19 [running]:\nexample.com/shop/%[1]s.(*Service).%[2]s(0xc000112000)\n\t/home/ci/shop/%[1]s/service.go:%[3]d +0x1d\n" +
			"example.com/shop/%[1]s.%[4]s(0xc000007a00)\n\t/home/ci/shop/%[1]s/service_test.go:31 +0x85\n" +
			"testing.tRunner(0xc000007a00, 0x5b2c10)\n\t/usr/local/go/src/testing/testing.go:1792 +0xf4",
		flakes:      []string{"listen tcp 127.0.0.1:%d: bind: address already in use", "worker did not drain its queue within %dms"},
		timeouts:    []string{"context deadline exceeded after %dms", "read tcp 127.0.0.1:%d: i/o timeout"},
		faults:      []string{"balance after refund = %d, want 0", "panic: runtime error: index out of range [%d] with length 0"},
		unreachable: "dial tcp: lookup db.example.com on 127.0.0.53:%d: no such host",
		raceMessage: "testing.go:1490: race detected during execution of test",
		race: "==================\nWARNING: DATA RACE\nWrite at 0x00c0001a4018 by goroutine 9:\n  example.com/shop/%[1]s.(*Service).%[2]s()\n      /home/ci/shop/%[1]s/service.go:%[3]d +0x44\n\n" +
			"Previous read at 0x00c0001a4018 by goroutine 8:\n  example.com/shop/%[1]s.%[4]s()\n      /home/ci/shop/%[1]s/service_test.go:31 +0x9c\n==================",
	},
	{
		suite: "com.example.%s.ServiceTest", source: "src/main/java/com/example/%[1]s/Service.java",
		trace: "\tat com.example.%[1]s.Service.%[2]s(Service.java:%[3]d)\n\tat com.example.%[1]s.ServiceTest.%[4]s(ServiceTest.java:31)\n" +
			"\tat java.base/java.lang.reflect.Method.invoke(Method.java:580)",
		flakes:      []string{"java.net.BindException: Address already in use: %d", "org.awaitility.core.ConditionTimeoutException: no leader was elected within %d milliseconds"},
		timeouts:    []string{"java.util.concurrent.TimeoutException: timed out after %d milliseconds", "java.net.SocketTimeoutException: Read timed out after %d ms"},
		faults:      []string{"org.opentest4j.AssertionFailedError: stock left ==> expected: <0> but was: <%d>", "java.lang.IllegalStateException: order %d has no customer"},
		unreachable: "java.net.UnknownHostException: db.example.com:%d: Temporary failure in name resolution",
	},
	{
		suite: "tests.test_%s", source: "shop/%[1]s.py",
		trace: "Traceback (most recent call last):\n  File \"/home/ci/shop/tests/test_%[1]s.py\", line 31, in %[4]s\n    service.%[2]s()\n" +
			"  File \"/home/ci/shop/shop/%[1]s.py\", line %[3]d, in %[2]s\n    return self.step()",
		flakes:      []string{"sqlite3.OperationalError: database is locked after %d tries", "ConnectionResetError: [Errno 104] Connection reset by peer on port %d"},
		timeouts:    []string{"Failed: Timeout >%d.0s", "requests.exceptions.ReadTimeout: Read timed out. (read timeout=%d)"},
		faults:      []string{"AssertionError: assert invoice.total == %d", "KeyError: 'discount_%d'"},
		unreachable: "socket.gaierror: [Errno -3] Temporary failure in name resolution: db.example.com:%d",
	},
	{
		suite: "test/%s.test.ts", source: "src/%[1]s.ts",
		trace: "    at Service.%[2]s (/home/ci/shop/src/%[1]s.ts:%[3]d:11)\n    at %[4]s (/home/ci/shop/test/%[1]s.test.ts:31:5)\n" +
			"    at run (/home/ci/shop/node_modules/jest-circus/build/run.js:316:40)",
		flakes:      []string{"Error: socket hang up on port %d", "Error: the toast was still visible after %dms"},
		timeouts:    []string{"Error: Exceeded timeout of %d ms for a test.", "TimeoutError: locator.click: Timeout %dms exceeded."},
		faults:      []string{"Error: expect(received).toBe(expected)\n\nExpected: 0\nReceived: %d", "TypeError: Cannot read properties of undefined (reading 'line%d')"},
		unreachable: "Error: getaddrinfo EAI_AGAIN db.example.com:%d",
	},
	{
		suite: "Shop.%s.ServiceTests", source: "src/%[1]s/Service.cs",
		trace: "   at Shop.%[1]s.Service.%[2]s() in D:\\ci\\shop\\src\\%[1]s\\Service.cs:line %[3]d\n" +
			"   at Shop.%[1]s.ServiceTests.%[4]s() in D:\\ci\\shop\\tests\\%[1]s\\ServiceTests.cs:line 31",
		flakes:      []string{"System.IO.IOException : The file is in use by process %d", "System.Threading.Tasks.TaskCanceledException : Task %d was canceled."},
		timeouts:    []string{"System.TimeoutException : The operation has timed out after %d ms.", "Test execution timed out after %d milliseconds"},
		faults:      []string{"Assert.Equal() Failure: Values differ\nExpected: 0\nActual:   %d", "System.InvalidOperationException : Basket %d contains no elements"},
		unreachable: "System.Net.Http.HttpRequestException : No such host is known. (db.example.com:%d)",
	},
	{
		// Python over a C extension that is built with ThreadSanitizer.
		suite: "tests.native.test_%s", source: "shop/native/%[1]s.py",
		trace:       "tests/native/test_%[1]s.py:31: in %[4]s\n    service.%[2]s()\nshop/native/%[1]s.py:%[3]d: in %[2]s\n    return self.step()",
		flakes:      []string{"OSError: [Errno 39] Directory not empty: 'spool-%d'", "RuntimeError: the pool had only %d workers ready"},
		timeouts:    []string{"subprocess.TimeoutExpired: Command 'indexer' timed out after %d seconds", "TimeoutError: no reply in %d ms"},
		faults:      []string{"ValueError: buffer of %d bytes is misaligned", "AssertionError: assert checksum == %d"},
		unreachable: "urllib.error.URLError: <urlopen error [Errno -2] Name or service not known> db.example.com:%d",
		raceMessage: "RuntimeError: the indexer exited with status 66",
		race: "tests/native/test_%[1]s.py:31: in %[4]s\nWARNING: ThreadSanitizer: data race (pid=4242)\n  Write of size 8 at 0x7b0400000800 by thread T2:\n" +
			"    #0 %[2]s native/%[1]s.c:%[3]d\nSUMMARY: ThreadSanitizer: data race native/%[1]s.c:%[3]d in %[2]s",
	},
}

// outageLogs are what a runner prints while its network is down.
var outageLogs = []string{
	"curl: (6) Could not resolve host: db.example.com",
	"fatal: unable to access 'https://git.example.com/shop/': Temporary failure in name resolution",
	"Error response from daemon: Get \"https://images.example.com/v2/\": dial tcp: lookup images.example.com: no such host",
}

var (
	modules = strings.Fields(`cart stock billing search login refund coupon review export ledger courier basket invoice
		wallet audit catalog pricing notify profile`)
	// Honest flakes fail in "connect", so that these give a regression a place of its own.
	functions = strings.Fields("settle reserve rebuild convert publish collect allocate reconcile")
)

// A failure is what one failed attempt says. The zero one stands for a pass.
type failure struct{ message, stack string }

var pass failure

// failIn returns a failure of the test in the given function.
func (t *team) failIn(x *test, function, message string) failure {
	return failure{fmt.Sprintf(message, 2000+t.rand.IntN(7000)), t.trace(x, x.trace, function)}
}

func (t *team) trace(x *test, pattern, function string) string {
	return fmt.Sprintf(pattern, x.module, function, 40+t.rand.IntN(200), x.Name)
}

// flake returns the one way in which a flaky test honestly fails.
func (t *team) flake(x *test) failure { return t.failIn(x, "connect", x.flakeMessage) }

// fresh returns a failure with one of the messages, in a place where no flake fails.
func (t *team) fresh(x *test, messages []string) failure {
	return t.failIn(x, pick(t, functions), pick(t, messages))
}
