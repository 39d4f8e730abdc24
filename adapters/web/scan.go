package web

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden/scan"
)

type scanData struct {
	Tests      int                   `json:"tests"`
	Severities map[scan.Severity]int `json:"severities"`
	// Files are those with a finding, worst first, and Findings is most severe first.
	Files    []scannedFile       `json:"files"`
	Findings paged[scan.Finding] `json:"findings"`
	Problems []scan.Problem      `json:"problems"`

	// Result is nil if there is no scan to show.
	Result *scan.Result `json:"-"`
}

type scannedFile struct {
	File       string                `json:"file"`
	Severities map[scan.Severity]int `json:"severities"`
}

func severities() []scan.Severity { return []scan.Severity{scan.Critical, scan.Medium, scan.Low} }

func (d *Dashboard) scanResult(ctx context.Context) (*scan.Result, error) {
	if d.options.Scan == nil {
		return nil, nil
	}
	result, err := d.options.Scan(ctx)
	if err != nil || result == nil {
		return nil, err
	}
	files := map[string]bool{}
	for _, t := range result.Tests {
		files[t.File] = true
	}
	for _, f := range result.Findings {
		files[f.File] = true
	}
	d.scanned.Store(new(slices.Collect(maps.Keys(files))))
	return result, nil
}

// scannedFiles returns those of the latest scan, so that a page which only links to them waits for no new one.
func (d *Dashboard) scannedFiles(ctx context.Context) []string {
	if d.scanned.Load() == nil {
		_, _ = d.scanResult(ctx) // Without it a page lacks some links, and the scan's own page says why.
	}
	return *cmp.Or(d.scanned.Load(), new([]string))
}

func (d *Dashboard) scan(r *request) (any, error) {
	given, err := d.scanResult(r.Context())
	if err != nil {
		return nil, err
	}
	result := cmp.Or(given, &scan.Result{})
	data := scanData{
		Tests: len(result.Tests), Severities: map[scan.Severity]int{}, Files: filesWithFindings(result.Findings),
		Problems: append([]scan.Problem{}, result.Problems...), Result: given,
	}
	for _, f := range result.Findings {
		data.Severities[f.Severity]++
	}
	matches, severity := search(r.query), scan.Severity(r.query.Get("severity"))
	findings := keep(result.Findings, func(f scan.Finding) bool {
		return (severity == "" || f.Severity == severity) && matches(f.File, f.Rule, f.Code)
	})
	slices.SortStableFunc(findings, func(a, b scan.Finding) int {
		return slices.Index(severities(), a.Severity) - slices.Index(severities(), b.Severity)
	})
	data.Findings, err = paginate(r, findings)
	return data, err
}

func filesWithFindings(findings []scan.Finding) []scannedFile {
	byName := map[string]scannedFile{}
	for _, f := range findings {
		if _, seen := byName[f.File]; !seen {
			byName[f.File] = scannedFile{f.File, map[scan.Severity]int{}}
		}
		byName[f.File].Severities[f.Severity]++
	}
	all := slices.AppendSeq([]scannedFile{}, maps.Values(byName))
	slices.SortFunc(all, func(a, b scannedFile) int {
		for _, s := range severities() {
			if more := b.Severities[s] - a.Severities[s]; more != 0 {
				return more
			}
		}
		return cmp.Compare(a.File, b.File)
	})
	return all
}
