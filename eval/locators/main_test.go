package main

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

// In this site the first link is found. The second has a copy in the footer,
// which is offered once it is gone. The third is unlike its answer.
const oneSite = `{"candidates": [
 {"tag": "li", "text": "Prices", "xpath": "/html[1]/body[1]/ul[1]/li[1]"},
 {"tag": "a", "text": "Prices", "href": "/prices", "xpath": "/html[1]/body[1]/ul[1]/li[1]/a[1]"},
 {"tag": "a", "text": "Help", "href": "/help", "xpath": "/html[1]/body[1]/ul[1]/li[10]/a[1]"},
 {"tag": "a", "text": "Help", "href": "/help", "xpath": "/html[1]/body[1]/footer[1]/a[1]"},
 {"tag": "p", "text": "Welcome", "xpath": "/html[1]/body[1]/p[1]"}],
"cases": [
 {"old": {"tag": "a", "text": "Prices", "href": "/prices", "xpath": "/html[1]/body[1]/ul[1]/li[1]/a[1]"}, "answer": 1},
 {"old": {"tag": "a", "text": "Help", "href": "/help", "xpath": "/html[1]/body[1]/ul[1]/li[2]/a[1]"}, "answer": 2},
 {"old": {"tag": "p", "text": "Good day", "xpath": "/html[1]/body[1]/p[1]"}, "answer": 4}]}
`

func measure(t *testing.T, content string, how measurement, result any) error {
	t.Helper()
	path := filepath.Join(t.TempDir(), "sites.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	var out bytes.Buffer
	if err := run(&out, []string{path}, how); err != nil {
		return err
	}
	return json.Unmarshal(out.Bytes(), result)
}

func TestCounts(t *testing.T) {
	var got map[string]int
	require.NoError(t, measure(t, oneSite, measureMatcher, &got))
	assert.Equal(t, map[string]int{"cases": 3, "first_choice_right": 3, "offered_right": 2, "offered_wrong": 0, "offered_when_gone": 1}, got)
}

// On the partial old page the footer's link is no replacement either, and new wording is not recognised.
func TestSnapshotCounts(t *testing.T) {
	var got snapshotCounts
	require.NoError(t, measure(t, oneSite, measureSnapshots, &got))
	assert.Equal(t, snapshotCounts{
		Redesigned: offers{Cases: 3, OfferedRight: 2},
		Renamed:    offers{Cases: 3, OfferedRight: 3},
	}, got)
}

// The answer is given as the paragraph, so the link is a wrong offer, and is still there once that is gone.
func TestSnapshotsCountWrongOffers(t *testing.T) {
	const link = `{"tag": "a", "id": "help", "text": "Help", "xpath": "/html[1]/body[1]/a[1]"}`
	const mislabelled = `{"candidates": [` + link + `, {"tag": "p", "text": "Hi", "xpath": "/html[1]/body[1]/p[1]"}],
		"cases": [{"old": ` + link + `, "answer": 1}]}`
	var got snapshotCounts
	require.NoError(t, measure(t, mislabelled, measureSnapshots, &got))
	assert.Equal(t, offers{Cases: 1, OfferedWrong: 1, OfferedWhenGone: 1}, got.Redesigned)
}

func TestSnapshotsUseTheGivenMatcher(t *testing.T) {
	var s site
	require.NoError(t, json.Unmarshal([]byte(oneSite), &s))
	var got snapshotCounts
	require.NoError(t, got.add(&s, &similarity.Matcher{Threshold: 100}))
	assert.Equal(t, snapshotCounts{Redesigned: offers{Cases: 3}, Renamed: offers{Cases: 3}}, got)
}

func TestFitLearnsFromOtherSites(t *testing.T) {
	const sites = 6
	var got fitted
	require.NoError(t, measure(t, strings.Repeat(oneSite, sites), crossValidate, &got))
	assert.Equal(t, 3*sites, got.WithBoxes.FirstChoiceRight)
	assert.Equal(t, 3*sites, got.Snapshots.Renamed.OfferedRight)

	// A lone site has no others to learn from.
	require.NoError(t, measure(t, oneSite, crossValidate, &got))
	assert.Zero(t, got.WithBoxes.OfferedRight)
}

// The mean of these sites is tolerable at any threshold.
func TestWorstSitesSetTheThreshold(t *testing.T) {
	siteWith := func(decoy float64) []trial {
		contest := similarity.Contest{Candidates: []similarity.Candidate{{Score: decoy}}}
		return slices.Repeat([]trial{{kept: contest, gone: contest}}, minCases)
	}
	easy := slices.Repeat([][]trial{siteWith(-5)}, 11)
	assert.Zero(t, fitThreshold(easy))
	assert.InDelta(t, 2.6, fitThreshold(append(easy, siteWith(2.55))), 1e-9)
}

func TestOldPageExplainsACopy(t *testing.T) {
	help := func(place string) record {
		return record{Element: similarity.Element{Tag: "a", Text: "Help", Href: "/help", XPath: "/html[1]/body[1]/" + place + "/a[1]"}}
	}
	top, bottom := help("header[1]"), help("footer[1]")
	s := site{Candidates: []record{top, bottom}, Cases: []oldElement{{top, 0}, {bottom, 1}}}
	var got measured
	got.add(&s, s.pairs(false), &similarity.Shipped)
	assert.Equal(t, 2, got.OfferedWhenGone)
	assert.Equal(t, counts{offers: offers{Cases: 2, OfferedRight: 2}, FirstChoiceRight: 2}, got.WithOldPage)
}

func TestAnswerMustBeACandidate(t *testing.T) {
	assert.ErrorContains(t, measure(t, `{"cases": [{"answer": 0}]}`, measureMatcher, nil), "site 1: answer 0 is not one of its 0 candidates")
}
