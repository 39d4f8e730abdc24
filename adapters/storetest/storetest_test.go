package storetest_test

import (
	"testing"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/adapters/storetest"
	"github.com/flakewarden/flakewarden/internal/memstore"
)

func TestMemoryStoreConforms(t *testing.T) {
	storetest.Run(t, func(*testing.T) flakewarden.Store { return memstore.New() })
}
