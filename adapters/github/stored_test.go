package github

import (
	"testing"

	"github.com/flakewarden/flakewarden/internal/testutil/release"
)

func TestRecordsOfTheFirstReleaseReadWhole(t *testing.T) {
	release.ReadsWhole[cursor](t, "github-run")
	release.ReadsWhole[subject](t, "github-issue")
}
