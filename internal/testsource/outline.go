package testsource

import (
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/internal/text"
)

// key is a name by which source may declare a test.
type key struct {
	kind keyKind
	name string
}

type keyKind int

const (
	function keyKind = iota
	title            // of it("...") and the like, or a Kotlin function in backticks
	spec             // Ginkgo's title
)

const (
	identifier = `([\pL_][\pL\d_]*)`
	quoted     = `("(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|` + "`[^`\n]*`)"
	// rustTest leads up to the name of a function that an attribute makes a test.
	rustTest = `#\[[\w:]*test[^\n]*?\]\s*(?:(?:#\[|//).*\s*)*(?:pub\s+)?(?:async\s+)?fn\s+`
)

var (
	// declarations has a group for each kind of key, in their order.
	declarations = regexp.MustCompile(
		`(?:\b(?:func|def|fun|void|Task)\s+|` + rustTest + `)` + identifier + `\s*\(` +
			`|\b(?:(?:it|test|specify)(?:\.\w+)*\s*\(\s*|fun\s+)` + quoted +
			`|\b[FPX]?(?:It|Specify|Entry)\(\s*` + quoted)
	functionName = regexp.MustCompile(`^` + identifier + `(?:$|[/\[({])`)
	ginkgoLabels = regexp.MustCompile(` \[[^\]]*\]$`)
	unescape     = strings.NewReplacer(`\"`, `"`, `\'`, `'`, `\\`, `\`)
)

// keysOf returns the keys that may declare the test that a report calls name, the best first.
func keysOf(name string) []key {
	name = text.Line(name, 1000)
	if full, isGinkgo := strings.CutPrefix(name, "[It] "); isGinkgo {
		// The brackets at the end are its labels, or a part of its title.
		return append(endings(spec, full), endings(spec, ginkgoLabels.ReplaceAllString(full, ""))...)
	}
	for _, separator := range []string{"::", " › ", " > "} {
		beforeParameters, _, _ := strings.Cut(name, "[")
		if at := strings.LastIndex(beforeParameters, separator); at >= 0 {
			name = name[at+len(separator):]
		}
	}
	keys := endings(title, name)
	if m := functionName.FindStringSubmatch(name); m != nil {
		keys = append(keys, key{function, m[1]})
	}
	return keys
}

// endings returns the titles that end a name, the longest first. Some reporters
// put the titles of the enclosing groups first, with only a space between.
func endings(kind keyKind, name string) []key {
	const mostSkipped = 30
	var keys []key
	words := strings.Fields(name)
	for i := range min(len(words), mostSkipped) {
		keys = append(keys, key{kind, strings.Join(words[i:], " ")})
	}
	return keys
}

// outline is as much of a file as it takes to place any of its tests.
type outline struct {
	// declared holds the index of the first line that declares each key.
	declared map[key]int
	lines    []margin
}

// margin is how a line starts. A blank one has no first byte.
type margin struct {
	indentation int32
	first       byte
}

func newOutline(source string) *outline {
	o := &outline{declared: map[key]int{}}
	for line := range strings.SplitSeq(strings.TrimSuffix(source, "\n"), "\n") {
		m := margin{indentation: int32(len(line) - len(strings.TrimLeft(line, " \t")))}
		if content := strings.TrimSpace(line); content != "" {
			m.first = content[0]
		}
		o.lines = append(o.lines, m)
	}
	line, counted := 0, 0
	for _, match := range declarations.FindAllStringSubmatchIndex(source, -1) {
		k, start := declaredBy(source, match)
		line += strings.Count(source[counted:start], "\n")
		counted = start
		if _, seen := o.declared[k]; !seen {
			o.declared[k] = line
		}
	}
	return o
}

// declaredBy returns the key of a match of declarations, and an offset on the line that declares it.
func declaredBy(source string, match []int) (k key, start int) {
	groups := match[2:]
	for groups[0] < 0 {
		k.kind++
		groups = groups[2:]
	}
	name := strings.Clone(source[groups[0]:groups[1]])
	if k.kind == function {
		return key{function, name}, groups[0] // Rust's match starts at an attribute, lines earlier.
	}
	return key{k.kind, unescape.Replace(name[1 : len(name)-1])}, match[0]
}

// locate returns the place of the first of the keys that is declared, or else the whole file.
func (o *outline) locate(file string, keys []key) (place Place, declared bool) {
	for _, k := range keys {
		if first, ok := o.declared[k]; ok {
			return Place{file, first + 1, o.end(first) + 1}, true
		}
	}
	return Place{file, 1, len(o.lines)}, false
}

// end takes a test to end where the text comes back to the indentation of its declaration.
func (o *outline) end(first int) int {
	last, indentation := first, o.lines[first].indentation
	for i := first + 1; i < len(o.lines); i++ {
		switch line := o.lines[i]; {
		case line.first == 0:
		case line.indentation > indentation, line.first == '{', line.first == ')':
			last = i
		case line.first == '}' && line.indentation == indentation:
			return i
		default:
			return last
		}
	}
	return last
}
