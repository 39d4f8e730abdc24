package repair

import (
	"testing"

	"github.com/flakewarden/flakewarden/internal/release"
)

func TestRecordsOfTheFirstReleaseReadWhole(t *testing.T) {
	release.ReadsWhole[keptReply](t, "repair-reply")
}
