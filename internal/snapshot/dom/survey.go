package dom

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/snapshot/set"
	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

// survey holds what matching needs to know about all of a page's elements.
type survey struct {
	// traits has an entry for each of the page's elements.
	traits []*traits
	// counts says how many elements have each mark, and each class.
	counts map[string]int
	// kinds lists the visible look-alikes of each kind, in document order.
	kinds map[string][]*traits
}

type traits struct {
	*element
	survey *survey
	// words is the caption with its numbers masked, since a count or a price is data and not identity.
	words string
	// kind is equal for elements that look alike, such as each row's "Delete".
	kind string
	// marks are the attributes that name the element, each as name=value.
	marks   []string
	classes []string
	region  region

	// These are set on first use.
	matchProfile *similarity.Profile
	row          *row
}

var number = regexp.MustCompile(`\d(?:[\d.,]*\d)?`)

func newSurvey(p *Page) *survey {
	s := &survey{counts: map[string]int{}, kinds: map[string][]*traits{}}
	for _, e := range p.elements {
		t := &traits{element: e, survey: s, words: strings.ToLower(number.ReplaceAllString(e.caption(), "0"))}
		if e.parent != nil {
			t.region = s.traits[e.parent.index].region.inside(e.parent)
		}
		for _, a := range e.stable {
			if a.Key == "class" {
				t.classes = strings.Fields(a.Val)
			} else if names(a.Key) && a.Val != "" && a.Val != "#" {
				t.marks = append(t.marks, a.Key+"="+a.Val)
			}
		}
		if t.kind = e.Data + " " + e.inputType() + " " + t.words; t.words == "" {
			t.kind += "." + strings.Join(t.classes, ".")
		}
		for _, mark := range slices.Concat(t.marks, t.classes) {
			s.counts[mark]++
		}
		s.traits = append(s.traits, t)
		if !e.hidden {
			s.kinds[t.kind] = append(s.kinds[t.kind], t)
		}
	}
	return s
}

func (t *traits) profile() *similarity.Profile {
	if t.matchProfile != nil {
		return t.matchProfile
	}
	const pathSteps = 8 // More than the matcher looks at.
	described := similarity.Element{
		Tag: t.Data, Class: strings.Join(t.classes, " "), Text: t.words,
		Neighbors: t.neighbors(), XPath: t.xpath(pathSteps),
	}
	for _, a := range t.stable {
		switch a.Key {
		case "id":
			described.ID = a.Val
		case "name":
			described.Name = a.Val
		case "href":
			described.Href = a.Val
		}
	}
	t.matchProfile = similarity.NewProfile(described)
	return t.matchProfile
}

// neighbors returns the few words before the element and after it.
func (e *element) neighbors() string {
	const reach = 40
	all := e.page.spaced
	return all[max(e.spaced.start-reach, 0):e.spaced.start] + " " + all[e.spaced.end:min(e.spaced.end+reach, len(all))]
}

// lookalikes returns the other elements of t's kind.
func (t *traits) lookalikes() []*traits {
	return slices.DeleteFunc(slices.Clone(t.survey.kinds[t.kind]), func(u *traits) bool { return t.nestedWith(u.element) })
}

// shares reports whether one of the marks or classes belongs to t alone on its page, and to u alone on the other.
func (t *traits) shares(u *traits, own, theirs []string) bool {
	return slices.ContainsFunc(own, func(mark string) bool {
		return slices.Contains(theirs, mark) && t.survey.counts[mark] == 1 && u.survey.counts[mark] == 1
	})
}

func (t *traits) sharesMark(u *traits) bool { return t.shares(u, t.marks, u.marks) }

// sharesCaption reports whether the two say the same, and neither has a look-alike.
func (t *traits) sharesCaption(u *traits) bool {
	return t.words == u.words && len(t.survey.kinds[t.kind]) == 1 && len(u.survey.kinds[u.kind]) == 1
}

var camelHump = regexp.MustCompile(`([a-z])([A-Z])`)

// labelWords returns the words of the attributes that name or class the element.
func (e *element) labelWords() (words []string) {
	for _, a := range e.stable {
		if names(a.Key) || a.Key == "class" || a.Key == "value" {
			words = append(words, similarity.Words(camelHump.ReplaceAllString(a.Val, "$1 $2"))...)
		}
	}
	return words
}

// bag is a set of words.
type bag = set.Of[string]

func wordsOf(s string) bag { return set.New(similarity.Words(s)) }
