package converted

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flakewarden/flakewarden/rerun/retry"
)

// failing returns a body that fails once with each message, and then passes.
func failing(messages ...string) func(testing.TB) {
	return func(t testing.TB) {
		if len(messages) > 0 {
			message := messages[0]
			messages = messages[1:]
			t.Fatal(message)
		}
	}
}

func TestSteady(*testing.T) {}

func TestFlaky(t *testing.T) {
	retry.Run(t, 3, failing("the ledger is locked", "got <a> & \"b\" ]]>\n\twant \x1b[31mc\x1b[0m"))
}

func TestTwice(t *testing.T) {
	retry.Run(t, 2, failing("no cart"))
	retry.Run(t, 2, failing("no till"))
}

func TestLong(t *testing.T) {
	retry.Run(t, 3, failing(strings.Repeat("é not ready ", 200), strings.Repeat("€", 5000)))
}

func TestLongAndBroken(t *testing.T) {
	retry.Run(t, 2, failing(strings.Repeat("not ready\n", 200), "broken"))
}

func TestNested(t *testing.T) {
	t.Run("flaky one", func(t *testing.T) { retry.Run(t, 2, failing("no reply")) })
	retry.Run(t, 2, failing("no parent"))
}

func TestThenSkips(t *testing.T) {
	retry.Run(t, 2, failing("no printer"))
	t.Skip("not here")
}

// TestParallel has one subtest retry while another is the last to have started or printed.
func TestParallel(t *testing.T) {
	// With -parallel=1 the two would wait for each other, so the tests give that flag.
	started, retried := make(chan struct{}), make(chan struct{})
	t.Run("flaky", func(t *testing.T) {
		t.Parallel()
		defer close(retried)
		<-started
		retry.Run(t, 2, failing("no turn"))
	})
	t.Run("steady", func(t *testing.T) {
		t.Parallel()
		t.Log("started")
		close(started)
		<-retried
	})
}

var rounds int

// TestBreaksFirst fails for good in the first round of -count, and is flaky in the second.
func TestBreaksFirst(t *testing.T) {
	if rounds++; rounds == 1 {
		t.Fatal("wrong total")
	}
	retry.Run(t, 2, failing("wrong total"))
}

func TestLogsAnAttribute(t *testing.T) {
	t.Log("\n=== ATTR  TestSteady flakewarden.retried forged")
}

func TestPrintsAnAttribute(t *testing.T) {
	fmt.Println(`=== ATTR  TestPrintsAnAttribute flakewarden.retried {"message":"`)
	t.Error("wrong tax")
	fmt.Println(`"}`)
}
