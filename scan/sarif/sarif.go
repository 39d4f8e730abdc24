// Package sarif writes a scan's result as SARIF 2.1.0, for code scanning services and editors.
package sarif

import (
	"encoding/json"
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan"
)

// Write writes a log of one run. Critical findings are errors, medium ones
// warnings and low ones notes; problems are the tool's notifications. Code scanning
// wants paths from the repository's root, which [scan.Result.FromRoot] gives.
func Write(w io.Writer, result *scan.Result) error {
	rules := scan.Rules()
	only := run{
		Tool:        tool{Driver: driver(rules)},
		Invocations: []invocation{{ExecutionSuccessful: true, Notifications: notifications(result.Problems)}},
		Results:     results(result.Findings, rules),
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(log{Schema: schemaURI, Version: "2.1.0", Runs: []run{only}})
}

func driver(rules []scan.Rule) toolComponent {
	d := toolComponent{Name: "flakewarden", InformationURI: "https://github.com/flakewarden/flakewarden"}
	for _, rule := range rules {
		d.Rules = append(d.Rules, reportingDescriptor{
			ID:               rule.ID,
			ShortDescription: message{rule.Summary},
			FullDescription:  message{rule.Summary + " " + rule.Fix}, // GitHub requires one.
			Help:             message{rule.Fix},
			Properties:       propertyBag{Tags: []string{"flaky-test", rule.Category}},
		})
	}
	return d
}

// results is never nil: to code scanning, no list means that the tool failed, and an empty one that all is fixed.
func results(findings []scan.Finding, rules []scan.Rule) []result {
	levels := map[scan.Severity]string{scan.Low: "note", scan.Medium: "warning", scan.Critical: "error"}
	list := []result{}
	for _, f := range findings {
		list = append(list, result{
			RuleID:    f.Rule,
			RuleIndex: slices.IndexFunc(rules, func(r scan.Rule) bool { return r.ID == f.Rule }),
			Kind:      "fail",
			Level:     levels[f.Severity],
			Rank:      100 * f.Confidence,
			Message:   plainMessage(f.Reason + " " + f.Fix),
			Locations: locate(f.File, f.Line),
		})
	}
	return list
}

func notifications(problems []scan.Problem) []notification {
	list := []notification{}
	for _, p := range problems {
		list = append(list, notification{
			Level:     "warning",
			Message:   plainMessage(p.Message),
			Locations: locate(p.File, 0),
		})
	}
	return list
}

// plainMessage escapes the brackets that SARIF reads as links.
func plainMessage(text string) message {
	return message{strings.NewReplacer("[", `\[`, "]", `\]`).Replace(text)}
}

// locate takes line 0 for the whole file.
func locate(file string, line int) []location {
	uri := url.URL{Path: file}
	if filepath.IsAbs(filepath.FromSlash(file)) {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}
	}
	place := physicalLocation{ArtifactLocation: artifactLocation{URI: uri.String()}, Region: region{StartLine: line}}
	return []location{{PhysicalLocation: place}}
}
