package rerun

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// nodeArgs are the arguments of Jest or Playwright: a flag with its values, or one pattern of test files.
type nodeArgs [][]string

// parseNodeArgs takes any flag but a switch to have a value, and a list to have
// several. A pattern that it mistakes for a value only makes a rerun larger.
func parseNodeArgs(words, switches, lists []string) (args nodeArgs) {
	wants := 0
	for _, word := range words {
		if wants != 0 && !strings.HasPrefix(word, "-") {
			args[len(args)-1] = append(args[len(args)-1], word)
			wants--
			continue
		}
		args = append(args, []string{word})
		switch name := flagName(word); {
		case slices.Contains(lists, name):
			wants = -1
		case name == "", strings.Contains(word, "="), strings.HasPrefix(word, "--no-"), slices.Contains(switches, name):
			wants = 0
		default:
			wants = 1
		}
	}
	return args
}

// flagName gives --run-in-band and --runInBand one name, and a word that is no flag none.
func flagName(word string) string {
	if !strings.HasPrefix(word, "-") {
		return ""
	}
	name, _, _ := strings.Cut(word, "=")
	return strings.ToLower(strings.ReplaceAll(name, "-", ""))
}

func (a nodeArgs) value(name string) (value string, given bool) {
	for _, arg := range slices.Backward(a) {
		if flagName(arg[0]) == name {
			_, value, _ = strings.Cut(strings.Join(arg, "="), "=")
			return value, true
		}
	}
	return "", false
}

// anyOn reports whether one of the switches is given, and not as false.
func (a nodeArgs) anyOn(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		value, given := a.value(name)
		return given && !strings.HasPrefix(value, "false")
	})
}

// without drops flags by name. The empty name stands for the patterns.
func (a nodeArgs) without(names ...string) nodeArgs {
	return slices.DeleteFunc(slices.Clone(a), func(arg []string) bool { return slices.Contains(names, flagName(arg[0])) })
}

// with returns the words, with more flags before any "--".
func (a nodeArgs) with(flags ...string) []string {
	words := slices.Concat(a...)
	if at := slices.Index(words, "--"); at >= 0 {
		return slices.Insert(words, at, flags...)
	}
	return append(words, flags...)
}

// loosePattern matches the text as a JavaScript regular expression. It holds
// only letters, digits and dots, so that it is plain text even to the cmd.exe
// that runs npx on Windows. What more it matches is run to no effect.
func loosePattern(s string) string {
	var pattern strings.Builder
	for _, r := range s {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			pattern.WriteRune(r)
		} else {
			pattern.WriteString(strings.Repeat(".", utf16.RuneLen(r)))
		}
	}
	return pattern.String()
}

func filePatterns(job Job) (patterns []string) {
	for _, file := range job.suites() {
		patterns = append(patterns, "/"+loosePattern(strings.ReplaceAll(file, "../", ""))+"$")
	}
	return patterns
}
