package render

import (
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// Note returns a sentence of progress or warning, which may be untrusted, as one line for a log.
func Note(sentence string) string {
	return "flakewarden: " + escape.Inert(text.Line(redact.Secrets(sentence), 2000)) + "\n"
}
