package sqlstore

import (
	"cmp"
	"database/sql"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// eachBlock visits the project's names in order. Each call overwrites the last one's.
func (t *tx) eachBlock(p project, visit func(block int, names codec.Names)) error {
	var block int
	var sealed sql.RawBytes
	var names codec.Names
	const query = "SELECT block, data FROM flakewarden_names WHERE project = $1 ORDER BY block"
	return t.each(query, []any{p.id}, []any{&block, &sealed}, func() error {
		if err := names.Unpack(sealed); err != nil {
			return err
		}
		visit(block, names)
		return nil
	})
}

func (t *tx) saveBlock(p project, block int, names codec.Names) error {
	return t.exec(`INSERT INTO flakewarden_names (project, block, data) VALUES ($1, $2, $3)
		ON CONFLICT (project, block) DO UPDATE SET data = excluded.data`, p.id, block, names.Pack())
}

// byTest is a map from tests that is several times faster than a plain one for a
// large run: the tests of a suite come together, and a suite's map stays in cache.
type byTest[V any] struct {
	suites map[evidence.Test]map[string]V // by a test with no name
	last   evidence.Test
	names  map[string]V // those of the last suite
}

func newByTest[V any]() *byTest[V] { return &byTest[V]{suites: map[evidence.Test]map[string]V{}} }

func (m *byTest[V]) get(test *evidence.Test) (value V, ok bool) {
	if test.Suite != m.last.Suite || test.Variant != m.last.Variant {
		m.last.Suite, m.last.Variant = test.Suite, test.Variant
		m.names = m.suites[m.last]
	}
	value, ok = m.names[test.Name]
	return value, ok
}

// add returns the test's value, which is the one given if it had none.
func (m *byTest[V]) add(test *evidence.Test, value V) V {
	if held, ok := m.get(test); ok {
		return held
	}
	if m.names == nil {
		m.names = map[string]V{}
		m.suites[m.last] = m.names
	}
	m.names[test.Name] = value
	return value
}

const unnumbered = -1

// numberTests returns the test number of each result, and gives new tests theirs.
func (t *tx) numberTests(p project, results []evidence.Result) ([]int, error) {
	// Numbers are found for each test's first result, and then copied to its others.
	firstOf := newByTest[int]()
	firsts, numbers := make([]int, len(results)), make([]int, len(results))
	for i := range results {
		firsts[i], numbers[i] = firstOf.add(&results[i].Test, i), unnumbered
	}

	var lastBlock int
	var lastNames codec.Names
	err := t.eachBlock(p, func(block int, names codec.Names) {
		for place := range names {
			if first, ok := firstOf.get(&names[place].Test); ok && names[place].Used {
				numbers[first] = block*codec.BlockSize + place
			}
		}
		lastBlock, lastNames = block, names
	})
	if err != nil {
		return nil, err
	}

	var fresh []int
	for i, first := range firsts {
		if first == i && numbers[i] == unnumbered {
			fresh = append(fresh, i)
		}
	}
	// The tests of a suite run, are cached and are reported together, so they pack best together.
	slices.SortFunc(fresh, func(i, j int) int {
		a, b := &results[i], &results[j]
		return cmp.Or(strings.Compare(a.Variant, b.Variant), strings.Compare(a.Suite, b.Suite), i-j)
	})
	for n, i := range fresh {
		if len(lastNames) == codec.BlockSize {
			lastBlock, lastNames = lastBlock+1, lastNames[:0]
		}
		numbers[i] = lastBlock*codec.BlockSize + len(lastNames)
		lastNames = append(lastNames, codec.Name{Test: results[i].Test, Used: true})
		if len(lastNames) == codec.BlockSize || n == len(fresh)-1 {
			if err := t.saveBlock(p, lastBlock, lastNames); err != nil {
				return nil, err
			}
		}
	}
	for i, first := range firsts {
		numbers[i] = numbers[first]
	}
	return numbers, nil
}

// names returns the names in the given blocks.
func (t *tx) names(p project, blocks []int) (map[int]codec.Names, error) {
	found := map[int]codec.Names{}
	var block int
	var sealed sql.RawBytes
	query := "SELECT block, data FROM flakewarden_names WHERE project = $1 AND block IN " + list(blocks)
	return found, t.each(query, []any{p.id}, []any{&block, &sealed}, func() error {
		var names codec.Names
		err := names.Unpack(sealed)
		found[block] = names
		return err
	})
}
