package codec

// An order says in which order a run's results were recorded, which its slices
// forget. It lists each result's test by rank among the numbers of the run's tests,
// as stretches of consecutive ranks. Tests are numbered as they first came, so a
// run in the usual order is one stretch, or one for each suite that came out of turn.

// freeOrder is how many bytes any order may take. Beyond that it may take one for each result.
const freeOrder = 4096

// packOrder returns nil for an order that is too scattered to be worth its bytes.
func (p *Packer) packOrder(ranks []int32) []byte {
	var w writer
	budget := freeOrder + len(ranks)
	for next := int32(0); len(ranks) > 0; {
		n := 1
		for n < len(ranks) && ranks[n] == ranks[n-1]+1 {
			n++
		}
		// The lowest bit says whether a length follows, which spares a lone test a byte.
		w.int(int64(ranks[0]-next)<<1 | int64(flags(n > 1)))
		if n > 1 {
			w.uint(n)
		}
		if len(w.data) > budget {
			return nil
		}
		next, ranks = ranks[n-1]+1, ranks[n:]
	}
	return p.Compress(w.data)
}

func (p *Packer) unpackOrder(sealed []byte, attempts int) ([]int32, error) {
	data, err := p.Expand(sealed)
	if err != nil {
		return nil, err
	}
	r := reader{data: data}
	ranks := make([]int32, 0, attempts)
	for rank := 0; r.more(); {
		jump, n := r.int(), 1
		if jump&1 != 0 {
			n = r.uint()
		}
		rank += int(jump >> 1)
		if rank < 0 || n > attempts-rank || n > attempts-len(ranks) {
			return nil, ErrDamaged
		}
		for range n {
			ranks = append(ranks, int32(rank))
			rank++
		}
	}
	if len(ranks) != attempts {
		return nil, ErrDamaged
	}
	return ranks, r.err
}

// resultIndexes returns, for each attempt in the order of the slices, its index among
// the run's results. With no stored order, results are in the order of the slices.
func (p *Packer) resultIndexes(sealed []byte, attempts int) ([]int32, error) {
	indexes := make([]int32, attempts)
	if sealed == nil {
		for i := range indexes {
			indexes[i] = int32(i)
		}
		return indexes, nil
	}
	ranks, err := p.unpackOrder(sealed, attempts)
	if err != nil {
		return nil, err
	}
	// This is a counting sort: starts[rank] is where that test's next attempt lies in the slices.
	starts := make([]int32, attempts+1)
	for _, rank := range ranks {
		starts[rank+1]++
	}
	for rank := range attempts {
		starts[rank+1] += starts[rank]
	}
	for i, rank := range ranks {
		indexes[starts[rank]] = int32(i)
		starts[rank]++
	}
	return indexes, nil
}
