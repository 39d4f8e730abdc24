package codec

import "github.com/flakewarden/flakewarden/evidence"

// BlockSize is how many test numbers share a row of names, and a row of each
// run's results. Larger blocks make one test's history read more bytes; smaller
// ones make many tests' histories read more rows.
const BlockSize = 4096

// A Name is the test that has a number. That of a forgotten test is not Used.
type Name struct {
	evidence.Test
	Used bool
}

// Names are those of one block, in the order of their numbers.
type Names []Name

// Each name starts with one of these.
const (
	unusedName = iota
	sameSuite
	otherSuite
)

// Pack returns the names as they are stored.
func (names Names) Pack() []byte {
	var w writer
	var last evidence.Test
	for _, n := range names {
		switch {
		case !n.Used:
			w.uint(unusedName)
			continue
		case n.Suite == last.Suite && n.Variant == last.Variant:
			w.uint(sameSuite)
		default:
			w.uint(otherSuite)
			w.string(n.Suite)
			w.string(n.Variant)
		}
		w.string(n.Name)
		last = n.Test
	}
	return Seal(w.data)
}

// Unpack replaces the names with those stored in sealed, reusing their memory.
func (names *Names) Unpack(sealed []byte) error {
	r := unseal(sealed)
	*names = (*names)[:0]
	var test evidence.Test
	for r.more() {
		switch r.uint() {
		case unusedName:
			*names = append(*names, Name{})
			continue
		case otherSuite:
			test.Suite, test.Variant = r.string(), r.string()
		}
		test.Name = r.string()
		*names = append(*names, Name{Test: test, Used: true})
	}
	return r.err
}
