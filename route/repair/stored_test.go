package repair

import (
	"testing"

	"github.com/flakewarden/flakewarden/internal/testutil/release"
)

func TestRecordsOfTheFirstReleaseReadWhole(t *testing.T) {
	release.ReadsWhole[keptReply](t, "repair-reply")
}
