package web

import (
	"cmp"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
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

func (d *Dashboard) scanResult(r *request) (*scan.Result, error) {
	if d.options.Scan == nil {
		return nil, nil
	}
	return d.options.Scan(r.Context())
}

func (d *Dashboard) scan(r *request) (any, error) {
	given, err := d.scanResult(r)
	if err != nil {
		return nil, err
	}
	result := cmp.Or(given, &scan.Result{})
	data := scanData{
		Tests: len(result.Tests), Severities: map[scan.Severity]int{}, Files: scannedFiles(result.Findings),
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

func scannedFiles(findings []scan.Finding) []scannedFile {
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

type sourceData struct {
	File     string         `json:"file"`
	Tests    []scan.Test    `json:"tests"`
	Findings []scan.Finding `json:"findings"`
	// Lines is empty if the file cannot be read.
	Lines []sourceLine `json:"-"`
}

type sourceLine struct {
	Number   int
	Text     string
	Findings []scan.Finding
}

const maxSource = 4 << 20

// source looks the name up in the scan before it goes near a file system.
func (d *Dashboard) source(r *request) (any, error) {
	result, err := d.scanResult(r)
	if err != nil {
		return nil, err
	}
	result = cmp.Or(result, &scan.Result{})
	name := r.query.Get("file")
	data := sourceData{
		File:     name,
		Tests:    append([]scan.Test{}, keep(result.Tests, func(t scan.Test) bool { return t.File == name })...),
		Findings: append([]scan.Finding{}, keep(result.Findings, func(f scan.Finding) bool { return f.File == name })...),
	}
	if len(data.Tests)+len(data.Findings) == 0 {
		return nil, refuse(http.StatusNotFound, "That file is not in the scan. Only scanned files are shown.")
	}
	content, err := d.readSource(name)
	if err != nil {
		d.options.Logger.WarnContext(r.Context(), "cannot show a scanned file", "error", err)
	}
	for line := range strings.Lines(content) {
		number := len(data.Lines) + 1
		findings := keep(data.Findings, func(f scan.Finding) bool { return f.Line == number })
		data.Lines = append(data.Lines, sourceLine{number, strings.TrimRight(line, "\r\n"), findings})
	}
	return data, nil
}

func (d *Dashboard) readSource(name string) (string, error) {
	if d.options.Source == nil {
		return "", nil
	}
	file, err := d.options.Source.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(text.NewReader(io.LimitReader(file, maxSource)))
	return redact.Source(string(content)), err
}

// Changed reports whether a finding's line is no longer what the scan saw.
func (s sourceData) Changed() bool {
	return slices.ContainsFunc(s.Findings, func(f scan.Finding) bool {
		return f.Line < 1 || f.Line > len(s.Lines) || quoted(s.Lines[f.Line-1].Text) != quoted(f.Code)
	})
}

// quoted returns as much of a line as every finding quotes.
func quoted(line string) string { return text.Line(line, 40) }
