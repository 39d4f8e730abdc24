package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/scan"
)

// writeScanTable lists the tests that have a finding or a high risk, riskiest
// first. A finding in shared code stands once, under its riskiest test.
func writeScanTable(w io.Writer, result *scan.Result, top int) error {
	type place struct {
		file string
		line int
	}
	byTest := map[place][]int{}
	for i, f := range result.Findings {
		for _, line := range f.Tests {
			byTest[place{f.File, line}] = append(byTest[place{f.File, line}], i)
		}
	}
	cell := func(s string) string { return escape.Inert(text.Line(s, 300)) }
	out := bufio.NewWriter(w)
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	var fixes []string
	shown, rows := map[int]bool{}, 0
	for _, t := range result.Tests {
		findings := slices.DeleteFunc(byTest[place{t.File, t.Line}], func(i int) bool { return shown[i] })
		if len(findings) == 0 && t.Risk < result.Threshold || top > 0 && rows >= top {
			continue
		}
		if rows++; rows == 1 {
			fmt.Fprintln(table, "RISK\tTEST\tFILE:LINE\tPATTERN\tSEVERITY\tCONFIDENCE\tWHY")
		}
		test := fmt.Sprintf("%.2f\t%s", t.Risk, cell(text.Head(t.Name, 50)))
		if len(findings) == 0 {
			fmt.Fprintf(table, "%s\t%s:%d\t-\t-\t-\t%s\n", test, cell(t.File), t.Line, describeDrivers(t.Drivers))
		}
		for _, i := range findings {
			f := result.Findings[i]
			fmt.Fprintf(table, "%s\t%s:%d\t%s\t%s\t%.2f\t%s\n",
				test, cell(f.File), f.Line, f.Rule, f.Severity, f.Confidence, cell(f.Reason))
			shown[i], test = true, "\t"
			if fix := f.Rule + ": " + f.Fix; !slices.Contains(fixes, fix) {
				fixes = append(fixes, fix)
			}
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if slices.Sort(fixes); len(fixes) > 0 {
		fmt.Fprintf(out, "\nFixes\n  %s\n", strings.Join(fixes, "\n  "))
	}
	if rows > 0 {
		fmt.Fprintln(out, "\nRisk ranks tests; it is not a verdict on any of them.")
	}
	fmt.Fprintln(out, summariseScan(result))
	return out.Flush()
}

func describeDrivers(drivers []scan.Driver) string {
	parts := []string{"Ranked by the model"}
	for _, d := range drivers {
		parts = append(parts, fmt.Sprintf("%s %.3g", d.Feature, d.Value))
	}
	return strings.Replace(strings.Join(parts, ", "), ",", ":", 1) + "."
}

func summariseScan(result *scan.Result) string {
	counts := map[scan.Severity]int{}
	for _, f := range result.Findings {
		counts[f.Severity]++
	}
	summary := fmt.Sprintf("%s in %s: %d critical, %d medium and %d low findings",
		text.Count(len(result.Tests), "test"), text.Count(result.Files, "file"),
		counts[scan.Critical], counts[scan.Medium], counts[scan.Low])
	if result.Suppressed > 0 {
		summary += fmt.Sprintf(", %d suppressed", result.Suppressed)
	}
	return summary + "."
}

// writeScanAnnotations writes GitHub workflow commands, most severe first, since GitHub shows only the first few.
func writeScanAnnotations(w io.Writer, result *scan.Result) error {
	levels := map[scan.Severity]string{scan.Low: "notice", scan.Medium: "warning", scan.Critical: "error"}
	order := []scan.Severity{scan.Critical, scan.Medium, scan.Low}
	out := bufio.NewWriter(w)
	for _, f := range slices.SortedStableFunc(slices.Values(result.Findings), func(a, b scan.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	}) {
		fmt.Fprintf(out, "::%s file=%s,line=%d,title=%s::%s\n",
			levels[f.Severity], escape.CommandProperty(f.File), f.Line,
			escape.CommandProperty("Flaky pattern: "+f.Rule), escape.CommandData(f.Reason+"\n"+f.Fix))
	}
	fmt.Fprintln(out, summariseScan(result))
	return out.Flush()
}
