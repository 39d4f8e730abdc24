package dom

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/flakewarden/flakewarden/internal/snapshot/set"
	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

// What whole pages tell, and the weights, which see one pair, cannot. They adjust its score.
const (
	// sureBonus outweighs a new wording.
	sureBonus = 6.5
	// soleBonus outweighs a new place in the same region.
	soleBonus = 2.0
	// hiddenPenalty is for the menu for small screens that often repeats the visible one.
	hiddenPenalty = 4.0
	// footerPenalty is for the footer, which often repeats links from above. The header has
	// none, since a menu that is merely marked up as a header has not moved.
	footerPenalty = 3.5
)

// comparison follows elements from one page to another.
type comparison struct {
	matcher       *similarity.Matcher
	before, after *survey
}

// counterpart returns what became of the old element, or nil if it is gone. If
// no match has a clear lead, there is none, and ambiguous is set.
//
// The matcher decides, among the candidates that are recognisable and in the same row.
func (c comparison) counterpart(e *element) (now *element, ambiguous bool) {
	old, all := c.before.traits[e.index], c.after.traits
	sameRow := c.rowTest(old)
	contest := similarity.Contest{
		Eligible: func(i int) bool { return sameRow(all[i]) },
		Nested:   func(i, j int) bool { return all[i].nestedWith(all[j].element) },
		Rival:    func(i int) float64 { return c.rivalClaim(old, all[i]) },
	}
	for i, t := range all {
		if recognisable(old, t) {
			contest.Candidates = append(contest.Candidates, similarity.Candidate{Index: i, Score: c.score(old, t)})
		}
	}
	index, outcome := c.matcher.Decide(contest)
	if outcome != similarity.Found {
		return nil, outcome == similarity.Unclear
	}
	return all[index].element, false
}

func (c comparison) score(old, now *traits) float64 {
	s := c.matcher.Score(old.profile(), now.profile()) + bonus(old, now)
	if now.hidden != old.hidden {
		s -= hiddenPenalty
	}
	if footer.separates(old, now) {
		s -= footerPenalty
	}
	return s
}

// bonus credits what a pair alone has on both pages. A caption, a class or a link's
// target may have passed to a copy elsewhere, so it is sure only in the same place,
// and says nothing in another region.
func bonus(old, now *traits) float64 {
	if !old.sharesCaption(now) && !old.sharesMark(now) && !old.sharesOwnClass(now) {
		return 0
	}
	isTarget := func(mark string) bool { return strings.HasPrefix(mark, "href=") }
	ownNames := slices.DeleteFunc(slices.Clone(old.marks), isTarget)
	if old.shares(now, ownNames, now.marks) || old.parent.xpath(-1) == now.parent.xpath(-1) {
		return sureBonus
	}
	if header.separates(old, now) || footer.separates(old, now) {
		return 0
	}
	return soleBonus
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
		labels := set.New(old.labelWords())
		wordless := len(labels) == 0 && now.words == ""
		return old.Data == now.Data && (wordless || labels.ShareIn(set.New(now.labelWords())) >= 0.5)
	case old.words == now.words:
		return true
	case !strings.ContainsFunc(old.words, unicode.IsLetter) || !strings.ContainsFunc(now.words, unicode.IsLetter):
		return false
	}
	was, is := wordsOf(old.words), wordsOf(now.words)
	const longText, mostly = 6, 0.7
	return extends(is, was) || extends(was, is) ||
		len(was) >= longText && was.Dice(is) >= mostly || old.sharesOwnClass(now)
}

// extends reports whether b is the other with a few more words, none of which turns its meaning round.
func extends(b, other bag) bool {
	negation := func(word string) bool { return b.Has(word) && !other.Has(word) }
	return other.ShareIn(b) == 1 && len(b) <= 3*len(other)+1 &&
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
		words := wordsOf(class)
		return !words.Has(strings.Join(caption, "")) && words.Common(set.New(caption)) == 0
	})
	return t.shares(u, own, u.classes)
}

// rivalClaim returns the best claim that any other old element has to the
// candidate. It stops at the first that is as good as the old element's own.
func (c comparison) rivalClaim(old, candidate *traits) float64 {
	own, best := c.score(old, candidate), math.Inf(-1)
	for _, other := range c.before.traits {
		switch {
		case other.nestedWith(old.element) && other.words == old.words:
		case other.kind == old.kind:
			// Look-alikes all score much the same, so rows tell them apart, but blur once one of them has gone.
			fewer := len(c.after.kinds[candidate.kind]) < len(c.before.kinds[old.kind])
			if fewer && !other.hidden && c.score(other, candidate) >= own && c.rowTest(other)(candidate) {
				best = own
			}
		case c.saysTheSame(old, other, candidate):
			best = own
		case recognisable(other, candidate):
			best = max(best, c.score(other, candidate))
		}
		if best >= own {
			break
		}
	}
	return best
}

// saysTheSame reports whether other says just what the candidate says, while old
// only nearly does. That outranks any score, wherever the two stood.
func (c comparison) saysTheSame(old, other, candidate *traits) bool {
	return other.kind == candidate.kind && other.words != "" &&
		old.words != candidate.words && !old.sharesMark(candidate) &&
		len(c.after.kinds[candidate.kind]) <= len(c.before.kinds[candidate.kind])
}
