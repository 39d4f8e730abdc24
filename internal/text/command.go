package text

import "strings"

// CommandData escapes the message of a GitHub Actions workflow command. The runner
// prints it again with its line breaks, so each line is made inert too.
func CommandData(s string) string {
	lines, escape := strings.Split(Clean(s), "\n"), strings.NewReplacer("%", "%25", "\r", "%0D")
	for i, line := range lines {
		lines[i] = escape.Replace(Inert(line))
	}
	return strings.Join(lines, "%0A")
}

// CommandProperty escapes the value of a workflow command's property.
func CommandProperty(s string) string {
	return strings.NewReplacer(":", "%3A", ",", "%2C").Replace(CommandData(s))
}
