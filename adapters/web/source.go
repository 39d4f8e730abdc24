package web

import (
	"cmp"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/scan"
)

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
	result, err := d.scanResult(r.Context())
	if err != nil {
		return nil, err
	}
	result = cmp.Or(result, &scan.Result{})
	name := r.query.Get("file")
	data := sourceData{
		File:     name,
		Tests:    keep(result.Tests, func(t scan.Test) bool { return t.File == name }),
		Findings: keep(result.Findings, func(f scan.Finding) bool { return f.File == name }),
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
