package tenant

import (
	"testing"

	"github.com/flakewarden/flakewarden/internal/release"
)

func TestRecordsOfTheFirstReleaseReadWhole(t *testing.T) {
	release.ReadsWhole[claim](t, "uipath-task", "testmanager-attachment", "testmanager-defect")
}
