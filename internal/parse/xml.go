package parse

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/orisano/gosax"
	"golang.org/x/net/html/charset"

	"github.com/flakewarden/flakewarden/internal/text"
)

// XML walks a document element by element. It is strict about structure, and
// lenient about characters, which producers get wrong. After an error every
// walk ends at once, and [XML.Read] returns the error.
type XML struct {
	in    *Input
	sax   *gosax.Reader
	attrs []gosax.Attribute // of the element just entered
	open  []byte            // the names of the open elements, end to end
	ends  []int             // where each name starts in open
	err   error
}

var declaredEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*\sencoding\s*=\s*["']([^"']+)`)

// NewXML decodes r as its byte order mark says, or else as its declaration does.
func NewXML(ctx context.Context, r io.Reader) *XML {
	x := &XML{in: NewInput(ctx, r)}
	raw := bufio.NewReaderSize(x.in, BufferSize/4)
	head, err := raw.Peek(200)
	if !errors.Is(err, io.EOF) {
		x.err = err
	}
	decoded := text.NewReader(raw)
	if m := declaredEncoding.FindSubmatch(head); m != nil {
		// A declaration that reads as ASCII is not in UTF-16, whatever it says.
		if enc, name := charset.Lookup(string(m[1])); enc != nil && !strings.HasPrefix(name, "utf-") {
			decoded = enc.NewDecoder().Reader(raw)
		}
	}
	x.sax = gosax.NewReaderSize(decoded, BufferSize/4)
	x.sax.EmitSelfClosingTag = true
	return x
}

// Read calls root in each root element, of which concatenated reports have
// several. Each must have one of the given names.
func (x *XML) Read(format string, names []string, root func(name []byte)) error {
	for found := false; x.err == nil; {
		switch kind, data := x.next(); {
		case kind == gosax.EventStart && slices.Contains(names, string(data)):
			found = true
			x.visit(data, root)
		case kind == gosax.EventStart:
			root := text.Line(string(data), 80)
			x.Stop(fmt.Errorf("%w: its root element is <%s>, where %s has <%s>", ErrFormat, root, format, names[0]))
		case kind == gosax.EventText && !found && len(bytes.TrimSpace(data)) > 0:
			opening := text.Line(string(data[:min(len(data), 200)]), 60)
			x.Stop(fmt.Errorf("%w: it is not XML, and starts with %q", ErrFormat, opening))
		case kind == gosax.EventEOF && found:
			return x.err
		case kind == gosax.EventEOF:
			x.Stop(ErrEmpty)
		}
	}
	return x.err
}

// Stop ends the walk with err, unless err is nil or it has ended already.
func (x *XML) Stop(err error) {
	if x.err == nil {
		x.err = err
	}
}

// Stopped reports whether the walk has ended in an error.
func (x *XML) Stopped() bool { return x.err != nil }

// Children reads the current element to its end, and calls child in each of
// its children. A child that is not read is skipped. The name is valid until
// the child is read.
func (x *XML) Children(child func(name []byte)) { x.Content(nil, child) }

// Content is [XML.Children] that also hands the element's own text, piece by
// piece, to own. Either function may be nil.
func (x *XML) Content(own func(piece []byte), child func(name []byte)) {
	for depth := len(x.ends); x.err == nil && len(x.ends) >= depth; {
		switch kind, data := x.next(); {
		case kind == gosax.EventStart:
			x.visit(data, child)
		case kind == gosax.EventText && own != nil:
			own(unescape(data))
		case kind == gosax.EventCData && own != nil:
			own(bytes.TrimSuffix(bytes.TrimPrefix(data, []byte("<![CDATA[")), []byte("]]>")))
		case kind == gosax.EventEOF:
			x.cutOff()
		}
	}
}

// Text reads the current element to its end, and returns its own text.
func (x *XML) Text() string {
	var out Output
	x.Content(out.Add, nil)
	return out.String()
}

// Attr returns an attribute of the element just entered, or "".
func (x *XML) Attr(key string) string { return string(x.AttrBytes(key)) }

// AttrBytes is [XML.Attr] without a copy, valid until the element is read. It
// is nil only if there is no such attribute.
func (x *XML) AttrBytes(key string) []byte {
	for _, a := range x.attrs {
		if string(a.Key) == key && len(a.Value) >= 2 {
			return unescape(a.Value[1 : len(a.Value)-1])
		}
	}
	return nil
}

func (x *XML) visit(name []byte, child func([]byte)) {
	depth := len(x.ends)
	if child != nil {
		child(name)
	}
	if len(x.ends) == depth {
		x.Content(nil, nil)
	}
}

// next returns the next event. For a start tag, data is its local name.
func (x *XML) next() (kind uint8, data []byte) {
	event, err := x.sax.Event()
	x.in.EndPiece()
	switch {
	case errors.Is(err, io.EOF):
		x.cutOff()
	case err != nil && strings.HasPrefix(err.Error(), "unknown bang"):
		x.malformed(`a stray "<!"`)
	case err != nil:
		x.Stop(err)
	case event.Type() == gosax.EventStart:
		data = x.enter(event.Bytes)
	case event.Type() == gosax.EventEnd:
		x.leave(event.Bytes)
	default:
		data = event.Bytes
	}
	if x.err != nil {
		return 0, nil
	}
	return event.Type(), data
}

func (x *XML) enter(tag []byte) []byte {
	name, rest := gosax.Name(tag)
	x.ends = append(x.ends, len(x.open))
	x.open = append(x.open, name[:min(len(name), MaxNameBytes)]...)
	if len(x.ends) > MaxDepth {
		x.Stop(ErrDepth)
	}
	const maxAttrs = 1000
	for x.attrs = x.attrs[:0]; len(rest) > 0 && x.err == nil; {
		attr, after, err := gosax.NextAttribute(rest)
		if err != nil || len(x.attrs) == maxAttrs {
			x.malformed("bad attributes")
		}
		x.attrs, rest = append(x.attrs, attr), after
	}
	return name[bytes.IndexByte(name, ':')+1:]
}

func (x *XML) leave(tag []byte) {
	name, _ := gosax.Name(tag)
	if len(x.ends) == 0 || !bytes.Equal(name, x.innermost()) {
		x.malformed(fmt.Sprintf("an unexpected </%s>", text.Line(string(name), 80)))
		return
	}
	last := len(x.ends) - 1
	x.open, x.ends = x.open[:x.ends[last]], x.ends[:last]
}

func (x *XML) innermost() []byte { return x.open[x.ends[len(x.ends)-1]:] }

func (x *XML) place() string {
	if len(x.ends) == 0 {
		return "outside the root element"
	}
	return fmt.Sprintf("inside <%s>", text.Line(string(x.innermost()), 80))
}

func (x *XML) cutOff() {
	x.Stop(fmt.Errorf("%w: it ends %s; check that the test command ran to its end", ErrCutOff, x.place()))
}

func (x *XML) malformed(what string) {
	x.Stop(fmt.Errorf("the XML is malformed: %s %s", what, x.place()))
}

// unescape takes references that XML forbids, and leaves a stray ampersand be.
func unescape(b []byte) []byte {
	if bytes.IndexByte(b, '&') < 0 {
		return b
	}
	return []byte(html.UnescapeString(string(b)))
}
