package quarantinefile_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
	"github.com/flakewarden/flakewarden/route"
)

// readExpiring reads a sound entry, and then one that was approved on 1 March 2026 and expires as typed.
func readExpiring(typed string) ([]route.Quarantine, error) {
	const entry = "  - name: %s\n    signature: s\n    approved_by: r\n    approved_at: 1 March 2026\n    expires: %s\n"
	return quarantinefile.Read(strings.NewReader(
		"quarantines:\n" + fmt.Sprintf(entry, "Sound", "2026-03-02") + fmt.Sprintf(entry, "Typed", typed)))
}

func TestDatesAreReadAsPeopleTypeThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"2026-03-03T00:00:00Z": {"03/03/2026", "3rd of March 2026", "2026-03-03 12am"},
		"2026-03-14T00:00:00Z": {
			"2026-03-14", "2026-3-14", "2026/03/14", "2026.3.14", "20260314", "14.03.2026", "14/3/2026", "3/14/2026",
			"14 Mar 2026", "14-MAR-2026", "14. March 2026", "March 14th, 2026", "Sat, Mar. 14, 2026", "2026-03-14 UTC",
		},
		"2026-03-14T17:00:00Z": {
			"2026-03-14T17:00:00Z", "2026-03-14t17:00z", "2026-03-14T17:00", "2026-03-14 17:00:00", "2026-3-14 17:0:0",
			"2026-03-14 17:00 UTC", "2026-03-14T18:00+01:00", "2026-03-14 9:00 -8", "2026-03-14 22:30:00 +0530",
			"2026-03-15 02:00 GMT+9", "2026-03-14 18:00:00 +0100 CET", "14 March 2026 at 5pm", "3/14/2026, 5:00:00\u202fPM",
			"March 14, 2026 5 p.m. UTC", "Sat Mar 14 17:00:00 UTC 2026", "Sat Mar 14 18:00:00 2026 +0100",
			"Sat, 14 Mar 2026 17:00:00 GMT",
		},
		"2026-03-14T17:00:00.25Z": {"2026-03-14T17:00:00.250Z"},
		"2026-03-31T00:00:00Z":    {"31 March 2026"},
	} {
		for _, typed := range spellings {
			for _, value := range []string{typed, `"` + typed + `"`} {
				got, err := readExpiring(value)
				if assert.NoError(t, err) {
					assert.Equal(t, want, got[1].Expires.Format(time.RFC3339Nano), value)
				}
			}
		}
	}
}

func TestABadDateCostsOnlyItsEntry(t *testing.T) {
	for typed, want := range map[string]string{
		"03/04/2026": `line 11: "03/04/2026" is ambiguous, as the day or the month may come first; ` +
			"write 2026-04-03 or 2026-03-04",
		"14/3/26":                "no year of four digits",
		"2026-03-14 09:00 IST":   "has the time zone IST",
		"2026-02-30":             "is not a date",
		"2026-03-14 25:00":       "is not a date",
		"2026-03-14 9:00 +25":    "is not a date",
		"March 2026":             "is not a date",
		"never":                  "is not a date",
		"[2026-03-14]":           "is not a date",
		"":                       "an expiry after that",
		"1 April 2026":           "more than 30 days",
		"31 March 2026 0:01":     "more than 30 days",
		"30 March 2026 23:00 -2": "more than 30 days",
	} {
		got, err := readExpiring(typed)
		require.Len(t, got, 1, typed)
		assert.ErrorContains(t, err, "entry 2 (Typed) does not count")
		assert.ErrorContains(t, err, want, typed)
	}
}
