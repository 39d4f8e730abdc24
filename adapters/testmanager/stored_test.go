package testmanager

import (
	"testing"

	"github.com/flakewarden/flakewarden/internal/testutil/release"
)

func TestRecordsOfTheFirstReleaseReadWhole(t *testing.T) {
	release.ReadsWhole[seen](t, "testmanager-execution")
	release.ReadsWhole[cursor](t, "testmanager-cursor")
	release.ReadsWhole[written](t, "testmanager-labels", "testmanager-quarantine-labels")
}
