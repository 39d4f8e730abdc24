package codec

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/flakewarden/flakewarden/evidence"
)

// A slice is a run's attempts at the tests of one block, ordered by test number
// and then as they ran. It holds:
//
//   - the durations, all of one width in bits, so that any one is read directly;
//   - stretches, each of attempts at consecutive tests that differ only in duration.
//
// A green run of known tests is one stretch for each report.

// entry is an attempt, and its test's place in the block.
type entry struct {
	place  int
	result *evidence.Result
}

// The traits of a stretch. The last four say what follows them.
const (
	isFail = 1 << iota
	isSkip
	isCached
	isNamesake
	hasOtherReport
	hasOtherHost
	hasStage
	hasSignature
)

// repeatShift is where a stretch's repeat lies, as a label, above its traits.
const repeatShift = 8

// maxMillis is over thirty years, and keeps a duration within one 64-bit load.
const maxMillis = 1 << 40

func millis(seconds float64) int64 {
	if seconds > 0 {
		return int64(min(math.Round(seconds*1000), maxMillis))
	}
	return 0
}

func packSlice(entries []entry, labels *labeller) []byte {
	var w writer
	packDurations(&w, entries)
	var place, report, host int
	for len(entries) > 0 {
		first, n := entries[0].result, 1
		for n < len(entries) && entries[n].place == entries[n-1].place+1 && alike(first, entries[n].result) {
			n++
		}
		nextReport, nextHost := labels.index(first.Report), labels.index(first.Host)
		traits := flags(first.Outcome == evidence.Fail, first.Outcome == evidence.Skip, first.Cached, first.Namesake,
			nextReport != report, nextHost != host, first.Stage != 0, first.Signature != evidence.Signature{})
		w.uint(entries[0].place - place)
		w.uint(n)
		w.uint(traits | labels.index(string(first.Repeat))<<repeatShift)
		if traits&hasOtherReport != 0 {
			w.int(int64(nextReport - report))
		}
		if traits&hasOtherHost != 0 {
			w.int(int64(nextHost - host))
		}
		if traits&hasStage != 0 {
			w.int(int64(first.Stage))
		}
		if traits&hasSignature != 0 {
			w.token(first.Signature.Exact)
			w.token(first.Signature.Loose)
		}
		place, report, host, entries = entries[n-1].place, nextReport, nextHost, entries[n:]
	}
	return Seal(w.data)
}

func alike(a, b *evidence.Result) bool {
	return a.Outcome == b.Outcome && a.Report == b.Report && a.Host == b.Host && a.Stage == b.Stage &&
		a.Cached == b.Cached && a.Namesake == b.Namesake && a.Signature == b.Signature && a.Repeat == b.Repeat
}

// packDurations counts in the largest unit that loses nothing, since many
// producers report only hundredths of a second.
func packDurations(w *writer, entries []entry) {
	var unit, longest int64
	all := make([]int64, len(entries))
	for i, e := range entries {
		ms := millis(e.result.Seconds)
		all[i], longest = ms, max(longest, ms)
		for unit != 1 && ms != 0 {
			unit, ms = ms, unit%ms
		}
	}
	unit = max(unit, 1)
	width := bits.Len64(uint64(longest / unit))
	size := (len(entries)*width + 7) / 8
	packed := make([]byte, size+8)
	for i, ms := range all {
		word := packed[i*width/8:]
		value := uint64(ms/unit) << (i * width % 8)
		binary.LittleEndian.PutUint64(word, binary.LittleEndian.Uint64(word)|value)
	}
	w.int(unit)
	w.uint(width)
	w.string(string(packed[:size]))
}

type durations struct {
	unit   int64
	width  int
	packed []byte
}

func readDurations(r *reader) durations {
	return durations{unit: r.int(), width: r.uint(), packed: r.bytes()}
}

func (d *durations) seconds(i int) float64 {
	var word [8]byte
	copy(word[:], d.packed[min(i*d.width/8, len(d.packed)):])
	value := binary.LittleEndian.Uint64(word[:]) >> (i * d.width % 8) & (1<<d.width - 1)
	return float64(int64(value)*d.unit) / 1000
}

// stretch is read without its strings, which most readers skip.
type stretch struct {
	place, length, traits int
	report, host          int
	stage                 evidence.Stage
	exact, loose          []byte
}

// next reads the stretch that follows s into s.
func (s *stretch) next(r *reader) {
	s.place += max(s.length-1, 0) + r.uint()
	s.length, s.traits = r.uint(), r.uint()
	s.stage, s.exact, s.loose = 0, nil, nil
	if s.traits&hasOtherReport != 0 {
		s.report += int(r.int())
	}
	if s.traits&hasOtherHost != 0 {
		s.host += int(r.int())
	}
	if s.traits&hasStage != 0 {
		s.stage = evidence.Stage(r.int())
	}
	if s.traits&hasSignature != 0 {
		s.exact, s.loose = r.bytes(), r.bytes()
	}
}

func (s *stretch) attempt(run *Summary) evidence.Attempt {
	a := evidence.Attempt{
		Outcome: evidence.Pass, Stage: s.stage, Report: run.label(s.report), Host: run.label(s.host),
		Cached: s.traits&isCached != 0, Namesake: s.traits&isNamesake != 0,
		Signature: evidence.Signature{Exact: expandToken(s.exact), Loose: expandToken(s.loose)},
		Repeat:    evidence.Repeat(run.label(s.traits >> repeatShift)),
	}
	if s.traits&isFail != 0 {
		a.Outcome = evidence.Fail
	} else if s.traits&isSkip != 0 {
		a.Outcome = evidence.Skip
	}
	return a
}

// ReadSlice calls visit with each attempt at the tests in the given places of the
// block, which ascend, and with the test's index among them. The attempts of one
// test come together and in order. The pointer is good only during the call.
func (run *Summary) ReadSlice(sealed []byte, places []int, visit func(index int, a *evidence.Attempt)) error {
	r := unseal(sealed)
	times := readDurations(&r)
	var s stretch
	var a evidence.Attempt
	for first, before := 0, 0; r.more(); before += s.length {
		s.next(&r)
		for first < len(places) && places[first] < s.place {
			first++
		}
		if first == len(places) {
			break
		}
		for i := first; i < len(places) && places[i] < s.place+s.length; i++ {
			if i == first {
				a = s.attempt(run)
			}
			a.Seconds = times.seconds(before + places[i] - s.place)
			visit(i, &a)
		}
	}
	return r.err
}
