package planted

import (
	"os"
	"strings"
	"testing"

	"github.com/flakewarden/flakewarden/rerun/retry"
)

func TestFlaky(t *testing.T) {
	calls := 0
	retry.Run(t, 5, func(t testing.TB) {
		if calls++; calls < 3 {
			fail(t)
		}
	})
}

func fail(t testing.TB) {
	t.Helper()
	t.Fatal("not ready ", strings.Repeat("é", 5000))
}

func TestBroken(t *testing.T) { retry.Run(t, 2, func(t testing.TB) { t.Error("broken") }) }

func TestSkips(t *testing.T) { retry.Run(t, 2, func(t testing.TB) { t.Skip("not here") }) }

func TestPanics(t *testing.T) { retry.Run(t, 2, func(testing.TB) { panic("broken") }) }

func TestCleansUp(t *testing.T) {
	cleaned := false
	retry.Run(t, 2, func(t testing.TB) {
		if !cleaned || os.Getenv("LEFT") != "" {
			t.Setenv("LEFT", "over")
			t.Cleanup(func() { cleaned = t.Context().Err() != nil })
			t.Fail()
		}
	})
}
