// Package dom compares the page on which a UI test failed with the page on which
// it last passed. It tells how the two differ, and whether the element that the
// test looked for was renamed, moved, late or removed.
//
// Selectors may be CSS, XPath, Playwright's selector strings, or its getBy calls.
package dom

import (
	"bytes"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/charset"

	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/text"
)

// MaxSize is the size in bytes of the largest page that [Parse] reads.
const MaxSize = 8 << 20

const (
	maxElements  = 50_000
	maxAttribute = 1000
)

// Page is a snapshot of a page, without its scripts, style sheets, comments and
// secrets. It is safe for concurrent use.
type Page struct {
	root *html.Node
	// elements are in document order.
	elements []*element
	byNode   map[*html.Node]*element
	byID     map[string]*element
	labels   map[string][]*element
	// text is the page's text as a browser joins it. In spaced, text of different nodes never touches.
	text, spaced string
}

type element struct {
	*html.Node
	page   *Page
	parent *element
	// The element and its descendants are page.elements[index:end].
	index, end int
	// position counts from 1 among the siblings with the same tag.
	position     int
	text, spaced span
	hidden       bool
	// stable holds the attributes without what changes by itself, in order of name.
	stable []html.Attribute
}

type span struct{ start, end int }

// Parse reads a page of HTML.
func Parse(r io.Reader) (*Page, error) {
	data, err := io.ReadAll(io.LimitReader(r, MaxSize+1))
	if err != nil {
		return nil, err
	}
	if len(data) > MaxSize {
		return nil, fmt.Errorf("the page is larger than %d MiB", MaxSize>>20)
	}
	contentType := "text/html"
	if utf8.Valid(data) { // A driver saves the page as UTF-8, whatever its meta tag says.
		contentType += "; charset=utf-8"
	}
	encoding, _, _ := charset.DetermineEncoding(data, contentType)
	if data, err = encoding.NewDecoder().Bytes(data); err != nil {
		return nil, err
	}
	root, err := html.Parse(text.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	p := &Page{root: root, byNode: map[*html.Node]*element{}, byID: map[string]*element{}, labels: map[string][]*element{}}
	b := builder{page: p}
	if b.addChildren(root, nil); len(p.elements) > maxElements {
		return nil, fmt.Errorf("the page has more than %d elements", maxElements)
	}
	p.text, p.spaced = string(b.text), string(b.spaced)
	return p, nil
}

// HTML returns what is kept of the page, which [Parse] reads as the same page.
func (p *Page) HTML() string {
	var b strings.Builder
	_ = html.Render(&b, p.root) // A builder cannot fail.
	return b.String()
}

type builder struct {
	page         *Page
	text, spaced []byte
}

func (b *builder) addChildren(n *html.Node, parent *element) {
	positions := map[string]int{}
	for _, child := range slices.Collect(n.ChildNodes()) {
		switch {
		case child.Type == html.CommentNode,
			parent != nil && parent.is("script", "style", "noscript", "template", "iframe", "textarea"):
			n.RemoveChild(child)
		case child.Type == html.TextNode:
			child.Data = redact.Secrets(collapse(child.Data))
			if bytes.HasSuffix(b.text, []byte(" ")) {
				b.text = append(b.text, strings.TrimPrefix(child.Data, " ")...)
			} else {
				b.text = append(b.text, child.Data...)
			}
			if words := strings.TrimSpace(child.Data); words != "" {
				b.spaced = append(append(b.spaced, words...), ' ')
			}
		case child.Type == html.ElementNode && len(b.page.elements) <= maxElements:
			positions[child.Data]++
			b.add(&element{Node: child, page: b.page, parent: parent, position: positions[child.Data]})
		}
	}
}

var hidingStyle = regexp.MustCompile(`(?i)display\s*:\s*none|visibility\s*:\s*hidden`)

func (b *builder) add(e *element) {
	p := b.page
	e.scrub()
	e.stable = e.stableAttributes()
	e.hidden = e.parent != nil && e.parent.hidden || e.has("hidden") || e.is("head", "script", "style", "template") ||
		hidingStyle.MatchString(e.attr("style")) || e.inputType() == "hidden" || e.is("dialog") && !e.has("open")
	if id := e.attr("id"); id != "" && p.byID[id] == nil {
		p.byID[id] = e
	}
	if target := e.attr("for"); target != "" && e.is("label") {
		p.labels[target] = append(p.labels[target], e)
	}
	e.index, e.text.start, e.spaced.start = len(p.elements), len(b.text), len(b.spaced)
	p.elements, p.byNode[e.Node] = append(p.elements, e), e
	b.addChildren(e.Node, e)
	e.end, e.text.end, e.spaced.end = len(p.elements), len(b.text), len(b.spaced)
}

// scrub drops what was typed into a field and what a form carries unseen, and redacts the other attributes.
func (e *element) scrub() {
	typed := e.is("input") && !slices.Contains([]string{"submit", "button", "reset", "radio", "checkbox"}, e.inputType())
	e.Attr = slices.DeleteFunc(e.Attr, func(a html.Attribute) bool {
		return a.Key == "value" && typed || a.Key == "content" && e.is("meta") || a.Key == "nonce" || a.Key == "srcdoc"
	})
	for i, a := range e.Attr {
		// The name is part of what tells a secret, as in data-api-key.
		value, named := strings.CutPrefix(redact.Secrets(a.Key+`="`+a.Val+`"`), a.Key+`="`)
		if !named {
			value = ""
		}
		e.Attr[i].Val = text.Head(strings.TrimSuffix(value, `"`), maxAttribute)
	}
}

// collapse turns each run of white space into one space.
func collapse(s string) string {
	joined := strings.Join(strings.Fields("x"+s+"x"), " ")
	return joined[1 : len(joined)-1]
}

func (e *element) is(tags ...string) bool { return slices.Contains(tags, e.Data) }

func (e *element) has(name string) bool {
	return slices.ContainsFunc(e.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func (e *element) attr(name string) string {
	for _, a := range e.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

func (e *element) inputType() string {
	if !e.is("input") {
		return ""
	}
	return strings.ToLower(e.attr("type"))
}

// content returns the text of the element and its descendants.
func (e *element) content() string {
	if t := e.inputType(); t == "submit" || t == "button" || t == "reset" {
		return e.attr("value")
	}
	return strings.TrimSpace(e.page.text[e.text.start:e.text.end])
}

// maxProse bounds the text by which an element is compared.
const maxProse = 300

// prose returns the start of the element's text, with its words apart.
func (e *element) prose() string {
	return strings.TrimSpace(text.Head(e.page.spaced[e.spaced.start:e.spaced.end], maxProse))
}

// contains reports whether other is e or is inside it.
func (e *element) contains(other *element) bool {
	return e.index <= other.index && other.index < e.end
}

func (e *element) nestedWith(other *element) bool { return e.contains(other) || other.contains(e) }

// xpath returns at most that many of the last steps of the path from the root, or all for -1.
func (e *element) xpath(steps int) string {
	if e == nil || steps == 0 {
		return ""
	}
	return e.parent.xpath(steps-1) + "/" + e.Data + "[" + strconv.Itoa(e.position) + "]"
}
