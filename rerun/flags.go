package rerun

import (
	"slices"
	"strings"
)

// longFlags are the words of a program that takes --name=value and --name value alike. Each
// entry is a flag with its value, or one other word.
type longFlags [][]string

// splitLongFlags reads words up to one that ends the flags, and returns the rest, with that one.
func splitLongFlags(words, takeValues []string, ends func(word string) bool) (flags longFlags, rest []string) {
	for len(words) > 0 && !ends(words[0]) {
		n := 1
		if slices.Contains(takeValues, words[0]) && len(words) > 1 {
			n = 2
		}
		flags, words = append(flags, words[:n]), words[n:]
	}
	return flags, words
}

func isDoubleDash(word string) bool { return word == "--" }

func (f longFlags) words() []string { return slices.Concat(f...) }

// values returns what each of the named flags is given. A switch is given "true".
func (f longFlags) values(names ...string) (values []string) {
	for _, flag := range f {
		switch name, value, joined := strings.Cut(flag[0], "="); {
		case !slices.Contains(names, name):
		case joined:
			values = append(values, value)
		case len(flag) > 1:
			values = append(values, flag[1])
		default:
			values = append(values, "true")
		}
	}
	return values
}

// value returns the last of the values, if there is one.
func (f longFlags) value(names ...string) string {
	if values := f.values(names...); len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}

func (f longFlags) isOn(names ...string) bool {
	return slices.ContainsFunc(f.values(names...), func(value string) bool { return value != "false" })
}

func (f longFlags) without(names ...string) longFlags {
	return slices.DeleteFunc(slices.Clone(f), func(flag []string) bool {
		name, _, _ := strings.Cut(flag[0], "=")
		return slices.Contains(names, name)
	})
}

// plain returns the words that are neither flags nor their values.
func (f longFlags) plain() (words []string) {
	for _, flag := range f {
		if !strings.HasPrefix(flag[0], "-") {
			words = append(words, flag[0])
		}
	}
	return words
}

// hasAny reports whether one of the words, before any "--", is one of the flags.
func hasAny(words []string, flags ...string) bool {
	if end := slices.Index(words, "--"); end >= 0 {
		words = words[:end]
	}
	return slices.ContainsFunc(words, func(word string) bool { return slices.Contains(flags, word) })
}
