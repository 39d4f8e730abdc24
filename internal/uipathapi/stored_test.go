package uipathapi

import (
	"testing"

	"github.com/flakewarden/flakewarden/internal/testutil/release"
)

func TestRecordsOfTheFirstReleaseReadWhole(t *testing.T) {
	release.ReadsWhole[claim](t, "uipath-task", "testmanager-attachment", "testmanager-defect")
}
