// Package sarif writes a scan's result as SARIF 2.1.0, for code scanning services and editors.
package sarif

import (
	"io"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	gosarif "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"

	"github.com/flakewarden/flakewarden/scan"
)

// Write writes a log of one run. Critical findings are errors, medium ones
// warnings and low ones notes; problems are the tool's notifications.
func Write(w io.Writer, result *scan.Result) error {
	run := gosarif.NewRunWithInformationURI("flakewarden", "https://github.com/flakewarden/flakewarden")
	rules := scan.Rules()
	for _, rule := range rules {
		run.AddRule(rule.ID).WithDescription(rule.Summary).WithHelp(gosarif.NewMultiformatMessageString().WithText(rule.Fix)).
			WithProperties(&gosarif.PropertyBag{Tags: []string{"flaky-test", rule.Category}})
	}
	levels := map[scan.Severity]string{scan.Low: "note", scan.Medium: "warning", scan.Critical: "error"}
	for _, f := range result.Findings {
		place := location(f.File)
		place.PhysicalLocation.WithRegion(gosarif.NewRegion().WithStartLine(f.Line))
		run.AddResult(gosarif.NewRuleResult(f.Rule).
			WithRuleIndex(slices.IndexFunc(rules, func(r scan.Rule) bool { return r.ID == f.Rule })).
			WithLevel(levels[f.Severity]).WithRank(100 * f.Confidence).WithMessage(message(f.Reason + " " + f.Fix)).AddLocation(place))
	}
	invocation := gosarif.NewInvocation().WithExecutionSuccessful(true)
	for _, p := range result.Problems {
		invocation.AddToolExecutionNotification(gosarif.NewNotification().WithLevel("warning").WithMessage(message(p.Message)).AddLocation(location(p.File)))
	}
	report := gosarif.NewReport()
	report.AddRun(run.AddInvocation(invocation))
	return report.PrettyWrite(w)
}

// message escapes the brackets that SARIF reads as links.
func message(text string) *gosarif.Message {
	return gosarif.NewTextMessage(strings.NewReplacer("[", `\[`, "]", `\]`).Replace(text))
}

func location(file string) *gosarif.Location {
	uri := url.URL{Path: file}
	if filepath.IsAbs(filepath.FromSlash(file)) {
		uri = url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(file, "/")}
	}
	return gosarif.NewLocation().WithPhysicalLocation(gosarif.NewPhysicalLocation().WithArtifactLocation(gosarif.NewSimpleArtifactLocation(uri.String())))
}
