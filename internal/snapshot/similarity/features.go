package similarity

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"
	"strings"
	"unicode"
)

// The features of a pair, each from 0 to 1.
const (
	sameTag = iota
	likeID
	sameName
	likeClass
	likeHref
	sameText
	likeText
	sharedWords
	likeNeighbors
	likePath
	near
	likeSize
	bothControls
	anyIdentity // One thing that names an element is the same.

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
	idGrams, textGrams        set
	classes, hrefWords        set
	words, neighbors          set
	path                      []string
	box                       [4]float64
	control                   bool
}

// NewProfile prepares e for comparison.
func NewProfile(e Element) *Profile {
	words := Words(cmp.Or(e.Text, e.Alt))
	p := &Profile{
		tag: e.Tag, id: e.ID, name: e.Name, href: address(e.Href), text: strings.Join(words, ""),
		idGrams: trigrams(strings.Join(Words(e.ID), "")), classes: newSet(Words(e.Class)),
		words: newSet(words), neighbors: newSet(Words(e.Neighbors)),
		path: strings.Split(strings.TrimPrefix(e.XPath, "/html[1]/body[1]/"), "/"), box: e.Box,
		control: slices.Contains([]string{"a", "button", "input", "select", "textarea"}, e.Tag),
	}
	if p.text == "" { // A symbol, such as "×" or "+", is all that some buttons say.
		p.text = strings.TrimSpace(e.Text)
	}
	p.textGrams, p.hrefWords = trigrams(p.text), newSet(Words(p.href))
	return p
}

// Compare returns the features of a pair.
func Compare(old, now *Profile) Vector {
	v := Vector{
		sameTag:       same(old.tag, now.tag),
		likeID:        math.Pow(dice(old.idGrams, now.idGrams), 2),
		sameName:      same(old.name, now.name),
		likeClass:     dice(old.classes, now.classes),
		likeHref:      math.Pow(dice(old.hrefWords, now.hrefWords), 2),
		sameText:      same(old.text, now.text),
		likeText:      dice(old.textGrams, now.textGrams),
		sharedWords:   overlap(old.words, now.words),
		likeNeighbors: dice(old.neighbors, now.neighbors),
		likePath:      pathLikeness(old.path, now.path),

		bothControls: truth(old.control && now.control),

		always:       1,
		hadID:        truth(old.id != ""),
		hadName:      truth(old.name != ""),
		hadClass:     truth(len(old.classes) > 0),
		hadHref:      truth(old.href != ""),
		hadText:      truth(old.text != ""),
		hadNeighbors: truth(len(old.neighbors) > 0),
	}
	v[anyIdentity] = max(v[sameText], same(old.href, now.href), v[sameName], same(old.id, now.id))
	if a, b := old.box, now.box; a[2]*a[3] > 0 {
		const reach = 100 // Pixels.
		dx, dy := a[0]-b[0], a[1]-b[1]
		v[hadBox] = 1
		v[near] = 1 / (1 + math.Hypot(dx, dy)/reach)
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

// set holds the sorted hashes of distinct strings.
type set []uint32

func newSet(members []string) set {
	s := make(set, len(members))
	for i, member := range members {
		h := fnv.New32a()
		_, _ = h.Write([]byte(member)) // A hash cannot fail.
		s[i] = h.Sum32()
	}
	slices.Sort(s)
	return slices.Compact(s)
}

func trigrams(s string) set {
	if s == "" {
		return nil
	}
	runes := []rune(" " + s + " ")
	grams := make([]string, len(runes)-2)
	for i := range grams {
		grams[i] = string(runes[i : i+3])
	}
	return newSet(grams)
}

func common(a, b set) (n float64) {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case a[0] < b[0]:
			a = a[1:]
		case a[0] > b[0]:
			b = b[1:]
		default:
			n, a, b = n+1, a[1:], b[1:]
		}
	}
	return n
}

func dice(a, b set) float64 { return 2 * common(a, b) / float64(max(len(a)+len(b), 1)) }

func overlap(a, b set) float64 { return common(a, b) / float64(max(min(len(a), len(b)), 1)) }
