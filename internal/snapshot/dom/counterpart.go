package dom

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

const (
	// soleBonus is added to the score of a pair that alone on both pages has some
	// mark or caption. The matcher, which sees one old element, cannot know that.
	soleBonus = 4.0
	// clearLead is how far the best candidate must be ahead of an unrelated one.
	clearLead = 0.5
	// maxRivals bounds the candidates that are checked against the whole old page.
	maxRivals = 20
)

// comparison follows elements from one page to another.
type comparison struct {
	before, after *survey
}

// counterpart returns what became of the old element, or nil if it is gone. If
// several could be it, there is none, and ambiguous is set.
//
// The matcher ranks the candidates. Since the whole old page is at hand, a
// candidate must also be recognisable, be in the same row, and not be some other old element.
func (c comparison) counterpart(e *element) (now *element, ambiguous bool) {
	old := c.before.traits[e.index]
	type scored struct {
		*traits
		score float64
	}
	var candidates []scored
	sameRow := c.rowTest(old)
	for _, t := range c.after.traits {
		if !recognisable(old, t) {
			continue
		}
		if s := score(old, t); s >= similarity.Threshold && sameRow(t) {
			candidates = append(candidates, scored{t, s})
		}
	}
	slices.SortStableFunc(candidates, func(a, b scored) int { return cmp.Compare(b.score, a.score) })
	var best scored
	for _, candidate := range candidates[:min(len(candidates), maxRivals)] {
		switch {
		case now != nil && best.score-candidate.score >= clearLead:
			return now, false
		case now != nil && now.nestedWith(candidate.element), c.isAnother(old, candidate.traits, candidate.score):
		case now != nil:
			return nil, true
		default:
			best, now = candidate, candidate.element
		}
	}
	return now, false
}

func score(old, now *traits) float64 {
	s := similarity.Score(old.profile(), now.profile())
	sameWords := old.words != "" && old.words == now.words
	soleCaption := sameWords && len(old.survey.kinds[old.kind]) == 1 && len(now.survey.kinds[now.kind]) == 1
	if soleCaption || old.sharesMark(now) || old.sharesOwnClass(now) {
		s += soleBonus
	}
	if now.hidden != old.hidden { // A menu for small screens often repeats the visible one.
		s -= soleBonus
	}
	return s
}

// recognisable reports whether anything but its place says that now is the old
// element. "Add to wishlist" where "Add to cart" stood is a different button.
func recognisable(old, now *traits) bool {
	switch {
	case old.isField() != now.isField():
		return false
	case old.sharesMark(now):
		return true
	case old.isControl() != now.isControl(), old.isField() && old.role() != now.role():
		return false
	case old.words == "":
		// It said nothing, so its attributes have to speak.
		labels := newBag(old.labelWords())
		wordless := len(labels) == 0 && now.words == ""
		return old.Data == now.Data && (wordless || labels.shareIn(newBag(now.labelWords())) >= 0.5)
	case old.words == now.words:
		return true
	case !strings.ContainsFunc(old.words, unicode.IsLetter) || !strings.ContainsFunc(now.words, unicode.IsLetter):
		return false
	}
	was, is := newBag(similarity.Words(old.words)), newBag(similarity.Words(now.words))
	const longText, mostly = 6, 0.7
	return is.extends(was) || was.extends(is) || len(was) >= longText && dice(was, is) >= mostly || old.sharesOwnClass(now)
}

// extends reports whether b is the other with a few more words, none of which turns its meaning round.
func (b bag) extends(other bag) bool {
	negation := func(word string) bool { return b[word] && !other[word] }
	return other.shareIn(b) == 1 && len(b) <= 3*len(other)+1 &&
		!slices.ContainsFunc([]string{"not", "no", "don", "never", "cancel", "undo", "without"}, negation)
}

// sharesOwnClass reports whether both alone have a class that speaks of the old
// caption, as "checkout-button" does, and the old one had no better name to lose.
func (t *traits) sharesOwnClass(u *traits) bool {
	if len(t.marks) > 0 || t.Data != u.Data || !t.shares(u, t.classes, u.classes) {
		return false
	}
	caption := similarity.Words(t.words)
	own := slices.DeleteFunc(slices.Clone(t.classes), func(class string) bool {
		words := newBag(similarity.Words(class))
		return !words[strings.Join(caption, "")] && words.common(newBag(caption)) == 0
	})
	return t.shares(u, own, u.classes)
}

// isAnother reports whether some other old element has a better claim to the candidate.
func (c comparison) isAnother(old, candidate *traits, claim float64) bool {
	return slices.ContainsFunc(c.before.traits, func(other *traits) bool {
		if other.nestedWith(old.element) && other.words == old.words {
			return false
		}
		if other.kind == old.kind { // Rows tell look-alikes apart, but blur once one of them has gone.
			return len(c.after.kinds[candidate.kind]) < len(c.before.kinds[old.kind]) && !other.hidden &&
				score(other, candidate) >= claim && c.rowTest(other)(candidate)
		}
		// One that says just what the candidate says outranks one that only nearly does, wherever it stood.
		saysTheSame := other.kind == candidate.kind && other.words != "" &&
			old.words != candidate.words && !old.sharesMark(candidate) &&
			len(c.after.kinds[candidate.kind]) <= len(c.before.kinds[candidate.kind])
		return saysTheSame || recognisable(other, candidate) && score(other, candidate) >= claim
	})
}
