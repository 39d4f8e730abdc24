// Package ansi colours text for a terminal.
package ansi

// Style is a terminal's code for a colour or a weight.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Faint  Style = "2"
	Red    Style = "1;31"
	Green  Style = "1;32"
	Yellow Style = "1;33"
	Blue   Style = "1;34"
)

// Painter colours text if it is true, and otherwise leaves it plain.
type Painter bool

// Paint returns the content in the style.
func (p Painter) Paint(s Style, content string) string {
	if !p {
		return content
	}
	return "\x1b[" + string(s) + "m" + content + "\x1b[0m"
}
