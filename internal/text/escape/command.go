// Package escape keeps untrusted text as text where it could be taken for more: in
// a CI job's log, in a workflow command, in Markdown and before a reviewer's eyes.
package escape

import (
	"strings"

	"github.com/flakewarden/flakewarden/internal/text"
)

// Inert keeps a line of untrusted text from being obeyed by a CI runner that
// reads the job's log. GitHub Actions takes "::" at the start of a line, and it
// and Azure Pipelines take "##[" or "##vso[" anywhere in one.
func Inert(line string) string {
	line = strings.ReplaceAll(line, "##[", "## [")
	line = strings.ReplaceAll(line, "##vso[", "## vso[")
	line = strings.ReplaceAll(line, "##teamcity[", "## teamcity[")
	if strings.HasPrefix(strings.TrimSpace(line), "::") {
		line = strings.Replace(line, "::", ": :", 1)
	}
	return line
}

// Line makes untrusted text one line that neither a terminal nor a CI runner obeys.
func Line(s string) string { return Inert(text.Line(s, 1000)) }

// JSON escapes "##" in encoded JSON, where it can stand only inside a string,
// because CI runners obey commands that start so wherever they appear in a log.
func JSON(data []byte) string { return strings.ReplaceAll(string(data), "##", `#\u0023`) }

// CommandData escapes the message of a GitHub Actions workflow command. The runner
// prints it again with its line breaks, so each line is made inert too.
func CommandData(s string) string {
	lines, escape := strings.Split(text.Clean(s), "\n"), strings.NewReplacer("%", "%25", "\r", "%0D")
	for i, line := range lines {
		lines[i] = escape.Replace(Inert(line))
	}
	return strings.Join(lines, "%0A")
}

// CommandProperty escapes the value of a workflow command's property.
func CommandProperty(s string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(CommandData(s))
}
