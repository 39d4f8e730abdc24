package shop

import (
	"os"
	"path/filepath"
	"testing"
)

func TestTotal(t *testing.T) {
	if total := 3 * 999; total != 2997 {
		t.Errorf("got %d cents, want 2997", total)
	}
}

// TestLock is the flake: it fails every other time, as if another process held its lock.
func TestLock(t *testing.T) {
	lock := filepath.Join(os.TempDir(), "example-shop.lock")
	if os.Remove(lock) != nil {
		_ = os.WriteFile(lock, nil, 0o600)
		t.Fatal("LockTimeout: the stock is locked")
	}
}
