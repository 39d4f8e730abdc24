package similarity

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// The features of a pair, each from 0 to 1.
const (
	sameTag = iota
	sameName
	likeHref
	sameText
	likeText
	sharedWords
	sharedNeighbors
	likePath
	near
	sameLevel // As far down the page. A footer's copy of a link is not.
	likeSize
	bothControls
	anyIdentity // One thing that names an element is the same.

	// Signs that the candidate is some other element.
	otherWords
	otherTarget
	wasNeighbor // It says what stood beside the old element.

	// What the old element had. The more that is, the more a candidate has to share.
	always
	hadID
	hadName
	hadClass
	hadHref
	hadText
	hadNeighbors
	hadBox

	features
)

// Profile is an element in the form that is quick to compare.
type Profile struct {
	tag, id, name, href, text string
	textGrams, words          hashes
	hrefWords, target         hashes
	neighbors                 hashes
	others                    hashes // The neighbours' words that are not the element's own.
	path                      []string
	box                       [4]float64
	control, classed          bool
}

// NewProfile prepares e for comparison.
func NewProfile(e Element) *Profile {
	words := Words(cmp.Or(e.Text, e.Alt))
	p := &Profile{
		tag: e.Tag, id: e.ID, name: e.Name, href: address(e.Href), text: strings.Join(words, ""),
		words: hash(words), neighbors: hash(Words(e.Neighbors)), classed: e.Class != "",
		path: strings.Split(strings.TrimPrefix(e.XPath, "/html[1]/body[1]/"), "/"), box: e.Box,
		control: slices.Contains([]string{"a", "button", "input", "select", "textarea"}, e.Tag),
	}
	if p.text == "" { // A symbol, such as "×" or "+", is all that some buttons say.
		p.text = strings.TrimSpace(e.Text)
	}
	p.textGrams, p.hrefWords = trigrams(p.text), hash(Words(p.href))
	p.target = hash(Words(target(p.href)))
	p.others = p.neighbors.Without(p.words.Has)
	return p
}

// Compare returns the features of a pair.
func Compare(old, now *Profile) Vector {
	v := Vector{
		sameTag:         same(old.tag, now.tag),
		sameName:        same(old.name, now.name),
		likeHref:        math.Pow(old.hrefWords.Dice(now.hrefWords), 2),
		sameText:        same(old.text, now.text),
		likeText:        old.textGrams.Dice(now.textGrams),
		sharedWords:     old.words.Overlap(now.words),
		sharedNeighbors: old.neighbors.Overlap(now.neighbors),
		likePath:        pathLikeness(old.path, now.path),

		bothControls: truth(old.control && now.control),

		otherWords:  disjoint(old.words, now.words),
		otherTarget: disjoint(old.target, now.target),
		wasNeighbor: now.words.ShareIn(old.others),

		always:       1,
		hadID:        truth(old.id != ""),
		hadName:      truth(old.name != ""),
		hadClass:     truth(old.classed),
		hadHref:      truth(old.href != ""),
		hadText:      truth(old.text != ""),
		hadNeighbors: truth(len(old.neighbors) > 0),
	}
	v[anyIdentity] = max(v[sameText], same(old.href, now.href), v[sameName], same(old.id, now.id))
	if a, b := old.box, now.box; a[2]*a[3] > 0 {
		const reach, headroom = 100, 200 // Pixels.
		dx, dy := a[0]-b[0], a[1]-b[1]
		v[hadBox] = 1
		v[near] = 1 / (1 + math.Hypot(dx, dy)/reach)
		upper, lower := max(min(a[1], b[1]), 0), max(a[1], b[1], 0)
		v[sameLevel] = (upper + headroom) / (lower + headroom)
		v[likeSize] = min(a[2], b[2]) / max(a[2], b[2]) * min(a[3], b[3]) / max(a[3], b[3])
	}
	return v
}

// Words returns the runs of letters and digits in s, in lower case.
func Words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
	})
}

// address drops the parts of a link that change without its leading elsewhere.
func address(href string) string {
	if strings.HasSuffix(href, "#") || strings.HasPrefix(href, "javascript:") {
		return ""
	}
	for _, prefix := range []string{"http://", "https://", "www."} {
		href = strings.TrimPrefix(href, prefix)
	}
	if href != "/" {
		href = strings.TrimSuffix(href, "/")
	}
	return href
}

// target returns the path of an address, without its host, query and fragment.
func target(address string) string {
	if end := strings.IndexAny(address, "?#"); end >= 0 {
		address = address[:end]
	}
	_, path, _ := strings.Cut(address, "/")
	return path
}

// pathLikeness compares the last steps of two paths. A step with another index counts half.
func pathLikeness(a, b []string) float64 {
	const steps = 6
	n, shared := min(max(len(a), len(b)), steps), 0.0
	for i := 1; i <= min(n, len(a), len(b)); i++ {
		x, y := a[len(a)-i], b[len(b)-i]
		xTag, _, _ := strings.Cut(x, "[")
		yTag, _, _ := strings.Cut(y, "[")
		shared += (same(x, y) + same(xTag, yTag)) / 2
	}
	return shared / float64(n)
}

func same(a, b string) float64 { return truth(a != "" && a == b) }

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}
