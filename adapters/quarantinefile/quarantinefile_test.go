package quarantinefile_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/route"
)

func TestWhatIsWrittenReadsBackHoweverItIsSaved(t *testing.T) {
	at := time.Date(2026, 3, 1, 9, 0, 0, 0, time.UTC)
	var want []route.Quarantine
	for _, name := range []string{" lead\n  - name: other", "123", "größe: #1 \x1b[0m", "null"} {
		want = append(want, route.Quarantine{
			Project: "shop", Test: evidence.Test{Suite: "cart", Name: name, Variant: "1.20"}, Signature: "0123e4",
			Message: "got 3", Owner: "@team", ApprovedBy: "reviewer", ApprovedAt: at, Expires: at.AddDate(0, 0, 30),
			FlakeRate: 0.05, LastSeen: route.Sighting{Run: "7", Time: at},
		})
	}
	var written strings.Builder
	require.NoError(t, quarantinefile.Write(&written, []route.Quarantine{want[3], want[1], want[0], want[2]}))
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(written.String())
	require.NoError(t, err)

	for _, saved := range []string{written.String(), "\ufeff" + strings.ReplaceAll(written.String(), "\n", "\r\n"), wide} {
		got, err := quarantinefile.Read(strings.NewReader(saved))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
}

func TestEntriesPastTheLimitsAreNamedAndLeftOut(t *testing.T) {
	got, err := quarantinefile.Read(strings.NewReader(`quarantines:
  - {name: Good, signature: s, approved_by: reviewer, approved_at: 2026-03-01, expires: 2026-03-31}
  - {name: Long, signature: s, approved_by: reviewer, approved_at: 2026-03-01, expires: 2026-04-01}
  - {name: Nobody, signature: s, approved_at: 2026-03-01, expires: 2026-03-02}
  - {name: ByName, approved_by: reviewer, approved_at: 2026-03-01, expires: 2026-03-02}
`))
	require.Len(t, got, 1)
	assert.Equal(t, "Good", got[0].Name)
	assert.ErrorContains(t, err, "entry 2 (Long) does not count: it expires more than 30 days")
	assert.ErrorContains(t, err, "entry 3 (Nobody) does not count: it does not say who approved it")
	assert.ErrorContains(t, err, "entry 4 (ByName) does not count: it has no signature")
}

func TestMalformedFiles(t *testing.T) {
	for content, want := range map[string]string{
		"quarantines:\n  - browser: linux\n": "line 2: field browser is unknown",
		"quarantines: [":                     "line 1",
		strings.Repeat("#", 9<<20):           "over 8 MiB",
	} {
		got, err := quarantinefile.Read(strings.NewReader(content))
		assert.Empty(t, got)
		assert.ErrorContains(t, err, want)
	}
	got, err := quarantinefile.Read(strings.NewReader("# none yet\n"))
	assert.NoError(t, err)
	assert.Empty(t, got)
}
