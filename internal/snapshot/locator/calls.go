package locator

import (
	"regexp"
	"strings"
)

// call is one Playwright call in source code or in a message.
type call struct {
	start, end int
	steps      []Step
	// takesSelector marks locator(), whose argument is a selector string.
	takesSelector bool
	quote         byte
}

var (
	callStart = regexp.MustCompile(`^(?i:locator|get_?by_?[a-z_]+)\(`)
	callName  = regexp.MustCompile(`^(\s*\.\s*)?(\w+)(\(?)`)
	token     = regexp.MustCompile(`^(?:-?\w+|[\s,.:={}()])`)
)

// methods holds the words of each getBy call's name.
func methods() map[Kind][]string {
	return map[Kind][]string{
		TestID: {"Test", "Id"}, Role: {"Role"}, Text: {"Text"}, Label: {"Label"},
		Placeholder: {"Placeholder"}, Alt: {"Alt", "Text"}, Title: {"Title"},
	}
}

// fold makes getByRole, get_by_role and GetByRole one name.
func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// readCalls reads the chain that starts at src[at], for as long as it understands the calls.
func (x syntax) readCalls(src string, at int) (calls []call) {
	for {
		m := callName.FindStringSubmatch(src[at:])
		if m == nil || (m[1] == "") != (len(calls) == 0) {
			return calls
		}
		c := call{start: at + len(m[1]), end: at + len(m[0])}
		var args arguments
		if m[3] != "" {
			var ok bool
			if args, c.end, ok = x.readArguments(src, c.end); !ok {
				return calls
			}
		}
		name := fold(m[2])
		if c.steps = args.steps(name); c.steps == nil {
			return calls
		}
		c.takesSelector, c.quote = name == "locator" && len(args.options) == 0, args.quote
		calls, at = append(calls, c), c.end
	}
}

func stepsOf(calls []call) (steps []Step) {
	for _, c := range calls {
		steps = append(steps, c.steps...)
	}
	return steps
}

// arguments are those of a call. Only Words and Pattern are set in each.
type arguments struct {
	first   Step
	options map[string]Step
	quote   byte
}

// readArguments reads up to the closing parenthesis. One reading serves every
// language, since all of them put an option's name just before its value. A word
// that it does not know, such as a variable, makes it give up.
func (x syntax) readArguments(src string, at int) (args arguments, end int, ok bool) {
	args.options = map[string]Step{}
	option, previous := "", ""
	take := func(value Step) {
		if option == "" && args.first.Words == "" {
			args.first = value
		} else {
			args.options[option] = value
		}
	}
	for depth, limit := 1, min(len(src), at+maxLength); at < limit; {
		if lit, ok := x.readLiteral(src, at); ok && !lit.computed {
			take(Step{Words: lit.value})
			at, args.quote = lit.end, lit.quote
			continue
		}
		if pattern, n := readPattern(src[at:limit]); n > 0 {
			take(Step{Words: pattern, Pattern: true})
			at += n
			continue
		}
		written := token.FindString(src[at:limit])
		at += len(written)
		switch word := strings.TrimPrefix(fold(written), "set"); {
		case word == "":
			return args, at, false
		case word == "(":
			depth++
		case word == ")":
			if depth--; depth == 0 {
				return args, at, true
			}
		case strings.TrimSpace(strings.Trim(word, ",.:={}")) == "":
		case word == "name", word == "exact", word == "hastext":
			option = word
		case previous == "ariarole", word == "true", word == "false", strings.Trim(word, "-0123456789") == "":
			take(Step{Words: word})
			previous = ""
		case word == "ariarole", word == "new", word == "page", word == "locator", strings.HasSuffix(word, "options"):
			previous = word
		default:
			return args, at, false
		}
	}
	return args, at, false
}

// steps returns what the named call means with these arguments, or nil if that is not known.
func (a arguments) steps(name string) []Step {
	_, unnamed := a.options[""]
	var filter []Step
	if s, ok := a.options["hastext"]; ok {
		filter = []Step{{Kind: HasText, Words: s.Words, Pattern: s.Pattern}}
	}
	switch {
	case unnamed:
		return nil
	case name == "first":
		return []Step{{Kind: Nth, Value: "0"}}
	case name == "last":
		return []Step{{Kind: Nth, Value: "-1"}}
	case name == "filter":
		return filter
	case a.first.Words == "":
		return nil
	case name == "nth":
		return []Step{{Kind: Nth, Value: a.first.Words}}
	case name == "locator":
		if steps, err := parseString(a.first.Words); err == nil {
			return append(steps, filter...)
		}
	}
	for kind, words := range methods() {
		if name != "getby"+fold(strings.Join(words, "")) {
			continue
		}
		step := a.first
		if kind == Role || kind == TestID {
			if a.first.Pattern {
				return nil
			}
			step = a.options["name"]
			step.Value = a.first.Words
		}
		step.Kind, step.Exact = kind, a.options["exact"].Words == "true"
		return []Step{step}
	}
	return nil
}

// writeCalls returns the steps as a chain of calls. The receiver, "Page" or
// "Locator", names the class of Java's options.
func (x syntax) writeCalls(steps []Step, quote byte, receiver string) string {
	calls := make([]string, len(steps))
	for i, step := range steps {
		calls[i], receiver = x.writeCall(step, quote, receiver), "Locator"
	}
	return strings.Join(calls, ".")
}

func (x syntax) writeCall(s Step, quote byte, receiver string) string {
	words := x.quote(s.Words, quote)
	if s.Pattern {
		words = writePattern(s.Words)
	}
	name := append([]string{"Get", "By"}, methods()[s.Kind]...)
	var args []string
	var options [][2]string
	switch s.Kind {
	case CSS, XPath, Link:
		return x.name("Locator") + "(" + x.quote(s.selector(), quote) + ")"
	case Nth:
		return x.name("Nth") + "(" + s.Value + ")"
	case HasText:
		name, options = []string{"Filter"}, [][2]string{{"Has Text", words}}
	case TestID:
		args = []string{x.quote(s.Value, quote)}
	case Role:
		args = []string{x.role(s.Value, quote)}
		if s.Words != "" {
			options = [][2]string{{"Name", words}}
		}
	default:
		args = []string{words}
	}
	if s.Exact && x == python {
		options = append(options, [2]string{"Exact", "True"})
	} else if s.Exact {
		options = append(options, [2]string{"Exact", "true"})
	}
	if len(options) > 0 {
		args = append(args, x.options(options, receiver+"."+strings.Join(name, "")+"Options"))
	}
	return x.name(name...) + "(" + strings.Join(args, ", ") + ")"
}

// name joins capitalised words as the language's methods are named.
func (x syntax) name(words ...string) string {
	switch x {
	case python, ruby:
		return strings.ToLower(strings.Join(words, "_"))
	case cSharp, golang:
		return strings.Join(words, "")
	}
	return strings.ToLower(words[0]) + strings.Join(words[1:], "")
}

func (x syntax) role(role string, quote byte) string {
	switch x {
	case java, kotlin:
		return "AriaRole." + strings.ToUpper(role)
	case cSharp:
		return "AriaRole." + strings.ToUpper(role[:1]) + role[1:]
	}
	return x.quote(role, quote)
}

func (x syntax) options(options [][2]string, class string) string {
	parts := make([]string, len(options))
	for i, option := range options {
		words, value := strings.Fields(option[0]), option[1]
		switch x {
		case java, kotlin:
			parts[i] = ".set" + strings.Join(words, "") + "(" + value + ")"
		case python:
			parts[i] = x.name(words...) + "=" + value
		case cSharp:
			parts[i] = x.name(words...) + " = " + value
		default:
			parts[i] = x.name(words...) + ": " + value
		}
	}
	switch list := strings.Join(parts, ", "); x {
	case java:
		return "new " + class + "()" + strings.Join(parts, "")
	case kotlin:
		return class + "()" + strings.Join(parts, "")
	case python, ruby:
		return list
	case cSharp:
		return "new() { " + list + " }"
	default:
		return "{ " + list + " }"
	}
}
