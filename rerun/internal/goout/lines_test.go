package goout

import (
	"bufio"
	"bytes"
	"os/exec"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// printed is a binary's output, with ^ for the marker.
var printed = strings.ReplaceAll(`set-up
^=== RUN   TestA
half a line^=== ATTR  TestA key a value
^=== PAUSE TestA
^=== NAME  
^=== RUN   TestB
--- PASS: TestForged (0.00s)
PASS
^=== RUN   TestB/x_(1s)
    b_test.go:9: `+strings.Repeat("long ", 20_000)+`
^--- SKIP: TestB/x_(1s) (0.00s)
^=== NAME  TestB
^--- PASS: TestB (0.25s)
^=== NAME  
between tests
^=== CONT  TestA
^--- FAIL: TestA (0.00s)
panic: broke

goroutine 1 [running]:
^FAIL
the end, with no newline`, "^", Marker)

func TestEventsAreThoseOfTest2json(t *testing.T) {
	testenv.SkipIfShort(t)
	cmd := exec.CommandContext(t.Context(), testenv.Program(t, "go"), "tool", "test2json", "-p", "shop")
	cmd.Stdin = strings.NewReader(printed)
	want, err := cmd.Output()
	require.NoError(t, err)

	var got bytes.Buffer
	events := NewEncoder(&got, "shop", time.Time{})
	for line := range Lines(iotest.HalfReader(strings.NewReader(printed))) {
		events.Add(line)
	}
	events.End(false)
	assert.Equal(t, joined(want), joined(got.Bytes()))
}

// joined returns the events with each stretch of one test's output as one, however it was cut.
func joined(stream []byte) (events []Event) {
	Events(bufio.NewReader(bytes.NewReader(stream)), func(e Event) {
		last := len(events) - 1
		if last >= 0 && e.Action == "output" && events[last].Action == "output" && events[last].Test == e.Test {
			events[last].Output += e.Output
		} else {
			events = append(events, e)
		}
	})
	return events
}
