package intake

import (
	"regexp"
	"strings"
)

// A block is a test or a function with its branches, loops and closures, but without the tests inside it.
type block struct {
	lines []int
	// group is true of a file, a class or a "describe": whatever it holds is a block of its own.
	group bool
}

// titled is what follows the word with which a framework declares a test or a group of them.
const titled = `(?:\.(?:only|skip|each|for|concurrent|serial|parallel|fails|failing|fixme))*` +
	`(?:\s*[(\x60]|\s+(?:["'{:A-Z]|do\b))`

var (
	testCall = regexp.MustCompile(`^(?:await )?(?:t\.|Deno\.)?[fxFP]?(?:[iI]t|test|[sS]pecify|scenario|SECTION|SUBCASE)` +
		titled + `|^[\w.()]+\.Run\(.*\bfunc\((?:\w+ \*testing\.\w+)?\)`)
	groupCall = regexp.MustCompile(`^(?:var _ = )?(?:RSpec\.|test\.|ginkgo\.)?[fxFP]?` +
		`(?:[dD]escribe|[cC]ontext|When|suite|feature|shared_examples)` + titled)
	typeOrModule = regexp.MustCompile(`^(?:[\w@()]+\s+)*` +
		`(?:class|module|defmodule|namespace|mod|impl|object|trait|interface|struct)(?:[\s<{]|$)`)
	branch = regexp.MustCompile(`^(?:}\s*)?` +
		`(?:if|elif|else|unless|for|foreach|while|do|switch|select|try|catch|except|finally|with|using)\b`)
	// outdented lines, which are labels and a preprocessor's, say nothing of where a block ends.
	outdented = regexp.MustCompile(`^(?:\w+:$|#\s*(?:if|el|endif|region|endregion|pragma|define))`)
)

// findBlocks returns each line's block, and whether the line is the head of a body in braces.
// It goes by indentation, which every language has and no odd literal upsets for long.
func findBlocks(lines []line) (blocks []*block, heads []bool) {
	type level struct {
		indent       int
		outer, inner *block // of the line itself, and of those indented under it
	}
	file := &block{group: true}
	levels := []level{{-1, file, file}}
	blocks, heads = make([]*block, len(lines)), make([]bool, len(lines))
	for i, l := range lines {
		if l.code == "" {
			continue
		}
		in := levels[len(levels)-1].inner
		if !l.quoted && !outdented.MatchString(l.code) {
			for levels[len(levels)-1].indent > l.indent {
				levels = levels[:len(levels)-1]
			}
			top := levels[len(levels)-1]
			if top.indent == l.indent && strings.IndexByte("{)]}", l.code[0]) >= 0 { // It belongs to the line above.
				in, heads[i] = top.outer, branch.MatchString(l.code)
			} else {
				if top.indent == l.indent {
					levels = levels[:len(levels)-1]
				}
				in = levels[len(levels)-1].inner
				var inner *block
				inner, heads[i] = blockUnder(l, in)
				levels = append(levels, level{l.indent, in, inner})
			}
		}
		heads[i] = heads[i] && strings.HasSuffix(l.code, "{")
		blocks[i], in.lines = in, append(in.lines, i)
	}
	return blocks, heads
}

// blockUnder returns the block of the lines that are indented under l, and whether they would be its body.
func blockUnder(l line, in *block) (_ *block, body bool) {
	switch {
	case branch.MatchString(l.code):
		return in, true
	case groupCall.MatchString(l.code), in.group && typeOrModule.MatchString(l.code):
		return &block{group: true}, true
	case testCall.MatchString(l.code):
		return &block{}, true
	case in.group:
		return &block{}, l.opens == 1
	}
	return in, false
}
