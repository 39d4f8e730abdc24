// Package render shows an assessment as text, Markdown, JSON or JUnit XML,
// exactly as the command does.
//
// Test names, messages and reasons are untrusted. In every format they stay
// text: no terminal, CI runner or Markdown reader takes them for more.
package render

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// Write writes the assessment in the format "text", "markdown" or "json". Text
// suits the terminal if w is one, and Markdown keeps to [SummaryLimit].
func Write(w io.Writer, format string, a *flakewarden.Assessment) error {
	var content string
	var err error
	switch format {
	case "text":
		content = Text(a, TerminalOf(w))
	case "markdown":
		content = Markdown(a, SummaryLimit)
	case "json":
		content, err = JSON(a)
	default:
		err = fmt.Errorf("there is no format %q; use text, markdown or json", format)
	}
	if err != nil {
		return err
	}
	_, err = io.WriteString(w, content)
	return err
}

// JSON returns the assessment as indented JSON, with a final newline.
func JSON(a *flakewarden.Assessment) (string, error) {
	data, err := json.MarshalIndent(a, "", "  ")
	if err != nil {
		return "", err
	}
	return escape.JSON(data) + "\n", nil
}

// ReadJSON reads what [JSON] wrote, and refuses JSON that is no assessment.
func ReadJSON(r io.Reader) (*flakewarden.Assessment, error) {
	var a flakewarden.Assessment
	if err := json.NewDecoder(text.NewReader(r)).Decode(&a); err != nil {
		return nil, err
	}
	statuses := []flakewarden.Status{flakewarden.Green, flakewarden.Red, flakewarden.Retryable}
	if a.Run == "" || !slices.Contains(statuses, a.Status) {
		return nil, errors.New("it has no run or no status")
	}
	return &a, nil
}
