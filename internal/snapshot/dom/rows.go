package dom

import (
	"slices"

	"github.com/flakewarden/flakewarden/internal/snapshot/set"
)

// row is the part of a page that tells an element from its look-alikes.
type row struct {
	top *element
	// height is how many levels top is above the element.
	height int
	// clues holds the words of each kind of clue, the most telling kind first.
	clues [clueKinds]bag
}

const (
	rowText     = iota
	outerLabels // The attributes from top down to the element's parent.
	leadIn      // The text just before top, which in a flat list is the row's heading.
	ownLabels
	clueKinds
)

// ownRow returns the largest part of the page that holds t and none of its look-alikes.
func (t *traits) ownRow() *row {
	if t.row == nil {
		t.row = t.rowUpTo(len(t.page.elements))
	}
	return t.row
}

// rowsLike returns what may be t's row, reaching as far as the old element's did. A
// redesign may add a wrapper or two, but where a look-alike went, that would take in its row too.
func (t *traits) rowsLike(old *traits) []*row {
	height := old.ownRow().height
	rows := []*row{t.rowUpTo(height)}
	if len(t.survey.kinds[t.kind]) >= len(old.survey.kinds[old.kind]) {
		rows = append(rows, t.rowUpTo(height+2))
	}
	return rows
}

func (t *traits) rowUpTo(height int) *row {
	// Only the nearest look-alike on either side can be the first that an ancestor holds.
	kind := t.survey.kinds[t.kind]
	at := func(index int) int {
		i, _ := slices.BinarySearchFunc(kind, index, func(u *traits, index int) int { return u.index - index })
		return i
	}
	previous, next := at(t.index)-1, at(t.end)
	for previous >= 0 && kind[previous].contains(t.element) {
		previous--
	}
	r := &row{top: t.element}
	var labels []string
	for ; r.height < height && r.top.parent != nil && !r.top.isListItem(); r.height++ {
		outer := r.top.parent
		if previous >= 0 && outer.contains(kind[previous].element) || next < len(kind) && outer.contains(kind[next].element) {
			break
		}
		r.top, labels = outer, append(labels, outer.labelWords()...)
	}
	r.clues = [clueKinds]bag{
		rowText: wordsOf(r.top.prose()), outerLabels: set.New(labels), ownLabels: set.New(t.labelWords()),
	}
	for sibling := r.top.PrevSibling; sibling != nil; sibling = sibling.PrevSibling {
		if e := t.page.byNode[sibling]; e != nil {
			if t.survey.traits[e.index].words != t.words {
				r.clues[leadIn] = wordsOf(e.prose())
			}
			break
		}
	}
	return r
}

// isListItem reports whether the element is one of a list whose items have more to them than one control.
func (e *element) isListItem() bool {
	if role := e.role(); role != "row" && role != "listitem" {
		return false
	}
	saysItAll := func(inner *element) bool { return inner.isControl() && inner.prose() == e.prose() }
	return !slices.ContainsFunc(e.firstDescendants(), saysItAll)
}

// rowTest returns the test of whether a candidate stands in the old element's row.
func (c comparison) rowTest(old *traits) func(*traits) bool {
	others, own := old.lookalikes(), old.ownRow()
	if len(others) == 0 {
		return loneRowTest(old)
	}
	// Where nothing else tells look-alikes apart their order does, if none came or went.
	was := c.before.kinds[old.kind]
	turn := slices.Index(was, old)
	sameTurn := func(t *traits) bool {
		is := c.after.kinds[t.kind]
		return len(was) == len(is) && turn >= 0 && is[turn] == t
	}
	for kind, clue := range own.clues {
		of := func(t *traits) bag { return t.ownRow().clues[kind] }
		if len(clue) == 0 || slices.ContainsFunc(others, func(other *traits) bool {
			return slices.Equal(clue, of(other)) || kind == leadIn && len(of(other)) == 0
		}) {
			continue
		}
		telling := clue
		for _, other := range others {
			telling = telling.Without(of(other).Has)
		}
		return func(t *traits) bool {
			if kind == ownLabels && sameTurn(t) && !slices.ContainsFunc(others, t.sharesMark) {
				return true
			}
			known := old.sharesMark(t)
			return slices.ContainsFunc(t.rowsLike(old), func(r *row) bool {
				theirs := r.clues[kind]
				fit := clue.Dice(theirs)
				fitsBetter := func(other *traits) bool { return of(other).Dice(theirs) > fit }
				return (known || keeps(theirs, telling, clue)) && !slices.ContainsFunc(others, fitsBetter)
			})
		}
	}
	return func(t *traits) bool { return old.sharesMark(t) || sameTurn(t) }
}

// loneRowTest keeps the only row of a list from being taken for another that replaced it.
func loneRowTest(old *traits) func(*traits) bool {
	own := old.ownRow()
	telling := own.clues[rowText].Without(wordsOf(old.caption()).Has)
	return func(t *traits) bool {
		return !own.top.isListItem() || len(telling) == 0 || old.sharesMark(t) ||
			slices.ContainsFunc(t.rowsLike(old), func(r *row) bool { return keeps(r.clues[rowText], telling, nil) })
	}
}

// keeps reports whether a row has most of the words that told the old one from
// the rest, or else, if no word did that alone, all of its words.
func keeps(row, telling, all bag) bool {
	if len(telling) == 0 {
		return all.ShareIn(row) == 1
	}
	// Numbers change from run to run, so they count only where there is nothing else.
	worded := telling.Without(func(word string) bool { return number.FindString(word) == word })
	if len(worded) > 0 {
		telling = worded
	}
	return telling.ShareIn(row) > 0.5
}
