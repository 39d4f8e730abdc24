package stock_test

import (
	"os"
	"testing"

	"example.com/shop/plan"

	"github.com/flakewarden/flakewarden/rerun/flaketest"
)

func TestMain(m *testing.M) { os.Exit(flaketest.Main(m)) }

func TestCount(t *testing.T) {
	if plan.Due("count") {
		t.Error("got 3 books, want 4")
	}
}

func TestShelf(t *testing.T) {
	if plan.Due("shelf") {
		t.Error("ShelfError: the shelf is not ready")
	}
}
