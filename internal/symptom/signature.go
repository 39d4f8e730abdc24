package symptom

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"regexp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// signedFrames is how many of the innermost own frames a signature covers.
const signedFrames = 3

// Sign returns the signature of a failed attempt. It goes by its Message, Stack and Source.
func Sign(r evidence.Result) evidence.Signature {
	g := gistOf(r.Message, r.Stack)
	if g.generic() {
		return evidence.Signature{}
	}
	frames := strings.Join(g.frames, "\n")
	return evidence.Signature{
		Exact: shortDigest(strings.Join(g.lines, "\n"), g.rootCause, frames),
		Loose: shortDigest(skeleton(g.headline()), errorType(g.rootCause), frames),
	}
}

// Describe returns the failure as its signature sees it: the message with what
// varies masked, its root cause and the top frames.
func Describe(message, stack string) string {
	g := gistOf(message, stack)
	if g.rootCause != "" {
		g.lines = append(g.lines, g.rootCause)
	}
	for _, f := range g.frames {
		g.lines = append(g.lines, "at "+f)
	}
	return strings.Join(g.lines, "\n")
}

func shortDigest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// gist is what a signature is made from.
type gist struct {
	lines     []string // masked
	rootCause string   // masked
	frames    []string
	// located is whether a frame names a function, which can tell failures apart when the message cannot.
	located bool
}

func gistOf(message, stack string) gist {
	var g gist
	g.lines = statement(message)
	if len(g.lines) == 0 || isGeneric(g.lines) {
		if more := statement(stack); !isGeneric(more) {
			g.lines = more
		}
	}
	if at := strings.LastIndex(stack, "Caused by: "); at >= 0 {
		line, _, _ := strings.Cut(stack[at+len("Caused by: "):], "\n")
		g.rootCause = mask(line)
	}
	for _, trace := range []string{stack, message} {
		for f := range ownFrames(trace) {
			g.located = g.located || f.Function != ""
			if g.frames = append(g.frames, f.stableName()); len(g.frames) == signedFrames {
				break
			}
		}
		if len(g.frames) > 0 {
			break
		}
	}
	return g
}

// generic is true of "exit status 1" or "expected true", unless a trace says where.
func (g gist) generic() bool { return isGeneric(g.lines) && !g.located && g.rootCause == "" }

// headline is the first line that says something, with any before it.
func (g gist) headline() string {
	for i := range g.lines {
		if !isGeneric(g.lines[i : i+1]) {
			return strings.Join(g.lines[:i+1], " ")
		}
	}
	return strings.Join(g.lines, " ")
}

// compilerNumbering matches the numbers that compilers give to closures and state machines.
var compilerNumbering = regexp.MustCompile(`(\$|\.func|\.gowrap|d__|b__|DisplayClass)[\d._]*\d`)

func (f Frame) stableName() string {
	switch path.Ext(f.File) {
	case "", ".go", ".java", ".kt", ".scala", ".groovy", ".cs": // Their functions' names say where they are.
	default:
		return strings.TrimSpace(f.Function + " " + path.Base(f.File))
	}
	if f.Function == "" {
		return path.Base(f.File)
	}
	return compilerNumbering.ReplaceAllString(f.Function, "$1")
}

var leadingType = regexp.MustCompile(`^[\w.$]+(?:Exception|Error)\b`)

func errorType(line string) string { return leadingType.FindString(line) }

// Sites returns the places whose text [Sign] wants in the failure's Source.
func Sites(r evidence.Result) []Frame { return Frames(r.Message + "\n" + r.Stack) }

// Headline returns the error itself in one line, without the logs and frames around it.
func Headline(message string) string { return gistOf(message, "").headline() }
