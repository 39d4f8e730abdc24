package sarif_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/scan"
	"github.com/flakewarden/flakewarden/scan/sarif"
)

// assertLog compares the whole log, so that no member can be misspelt, added or lost unseen.
func assertLog(t *testing.T, result *scan.Result, results, notifications string) {
	t.Helper()
	var rules []any
	for _, rule := range scan.Rules() {
		assert.LessOrEqual(t, len(rule.Summary+" "+rule.Fix), 1000, "GitHub's limit")
		rules = append(rules, map[string]any{
			"id":               rule.ID,
			"shortDescription": map[string]any{"text": rule.Summary},
			"fullDescription":  map[string]any{"text": rule.Summary + " " + rule.Fix},
			"help":             map[string]any{"text": rule.Fix},
			"properties":       map[string]any{"tags": []string{"flaky-test", rule.Category}},
		})
	}
	encodedRules, err := json.Marshal(rules)
	require.NoError(t, err)
	want := fmt.Sprintf(`{
		"$schema": "https://raw.githubusercontent.com/oasis-tcs/sarif-spec/main/sarif-2.1/schema/sarif-schema-2.1.0.json",
		"version": "2.1.0",
		"runs": [{
			"tool": {"driver": {
				"name": "flakewarden", "informationUri": "https://github.com/flakewarden/flakewarden", "rules": %s
			}},
			"results": %s,
			"invocations": [{"executionSuccessful": true, "toolExecutionNotifications": %s}]
		}]
	}`, encodedRules, results, notifications)

	var got strings.Builder
	require.NoError(t, sarif.Write(&got, result))
	assert.JSONEq(t, want, got.String())
}

func ruleIndex(id string) int {
	return slices.IndexFunc(scan.Rules(), func(r scan.Rule) bool { return r.ID == id })
}

func TestFindingsAndProblems(t *testing.T) {
	result := &scan.Result{
		Findings: []scan.Finding{
			{
				File: "a b/c#_test.go", Line: 7, Rule: "network", Severity: scan.Critical, Confidence: 0.9,
				Reason: "Calls [x](y).", Fix: "Stop.",
			},
			{
				File: "d_test.go", Line: 1, Rule: "sleep", Severity: scan.Low, Confidence: 0.5,
				Reason: "Sleeps.", Fix: "Wait.",
			},
		},
		Problems: []scan.Problem{{File: "e_test.go", Message: "permission denied"}},
	}
	results := fmt.Sprintf(`[{
		"ruleId": "network", "ruleIndex": %d, "kind": "fail", "level": "error", "rank": 90,
		"message": {"text": "Calls \\[x\\](y). Stop."},
		"locations": [{"physicalLocation": {
			"artifactLocation": {"uri": "a%%20b/c%%23_test.go"}, "region": {"startLine": 7}
		}}]
	}, {
		"ruleId": "sleep", "ruleIndex": %d, "kind": "fail", "level": "note", "rank": 50,
		"message": {"text": "Sleeps. Wait."},
		"locations": [{"physicalLocation": {"artifactLocation": {"uri": "d_test.go"}, "region": {"startLine": 1}}}]
	}]`, ruleIndex("network"), ruleIndex("sleep"))
	assertLog(t, result, results, `[{
		"level": "warning",
		"message": {"text": "permission denied"},
		"locations": [{"physicalLocation": {"artifactLocation": {"uri": "e_test.go"}}}]
	}]`)
}

// To code scanning, no list of results means that the tool failed, and an empty one that all is fixed.
func TestCleanScanHasEmptyResults(t *testing.T) {
	assertLog(t, &scan.Result{}, "[]", "[]")
}
