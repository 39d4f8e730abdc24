package codec

import (
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

// Run is a run as it is stored.
type Run struct {
	Summary, Details []byte
	// Slices has one for each block in which the run has a test, ascending.
	Slices []Slice
	// Order is nil if the order of the results is not kept.
	Order []byte
	// Tests are the numbers of the run's tests.
	Tests Set
	// Texts are the long texts that Details refers to. They are stored apart, so
	// that a trace that recurs is stored once.
	Texts map[Digest]string
}

// A Slice is a run's attempts at the tests of one block.
type Slice struct {
	Block int
	Data  []byte
}

// Run packs the run. Numbers holds the test number of each of its results.
// Their order is kept only if the run is Ordered.
func (p *Packer) Run(run *evidence.Run, numbers []int) (*Run, error) {
	order := make([]uint64, len(numbers))
	failed := map[int]bool{}
	for i, number := range numbers {
		order[i] = uint64(number)<<32 | uint64(i)
		switch r := &run.Results[i]; r.Outcome {
		case evidence.Fail:
			failed[number] = true
		case evidence.Pass, evidence.Skip:
		default:
			return nil, fmt.Errorf("test %s has the outcome %q; use pass, fail or skip", r.Test, r.Outcome)
		}
	}
	slices.Sort(order)

	packed := &Run{}
	labels := &labeller{indexes: map[string]int{"": 0}}
	var entries []entry
	ranks, rank := make([]int32, len(numbers)), int32(0)
	for i, key := range order {
		number := int(key >> 32)
		if i > 0 && number != int(order[i-1]>>32) {
			rank++
		}
		ranks[uint32(key)] = rank
		packed.Tests.add(interval{number, number + 1})
		entries = append(entries, entry{number % BlockSize, &run.Results[uint32(key)]})
		if block := number / BlockSize; i+1 == len(order) || int(order[i+1]>>32)/BlockSize != block {
			packed.Slices = append(packed.Slices, Slice{block, packSlice(entries, labels)})
			entries = entries[:0]
		}
	}
	if run.Ordered {
		packed.Order = p.packOrder(ranks)
	}

	var failures []*evidence.Result
	for i, number := range numbers {
		if failed[number] {
			failures = append(failures, &run.Results[i])
		}
	}
	packed.Details, packed.Texts = p.packDetails(run, failures, labels)
	packed.Summary = packSummary(run, len(failed), labels)
	return packed, nil
}

// labeller numbers a run's reports, hosts and repeats from 1, the empty one being 0.
type labeller struct {
	indexes map[string]int
	tokens  writer
}

func (l *labeller) index(label string) int {
	i, ok := l.indexes[label]
	if !ok {
		i = len(l.indexes)
		l.indexes[label] = i
		l.tokens.token(label)
	}
	return i
}

// Summary is what histories need of a run. It is not safe for concurrent use.
type Summary struct {
	Info     *evidence.RunInfo
	attempts int

	// A run may have thousands of reports, of which a history needs one.
	tokens [][]byte
	labels map[int]string
}

func packSummary(run *evidence.Run, failed int, labels *labeller) []byte {
	var w writer
	w.token(run.ID)
	w.int(run.Time.UnixMilli())
	w.token(run.Commit)
	w.token(run.Branch)
	w.token(run.Author)
	w.uint(flags(run.Untrusted))
	w.uint(failed)
	w.uint(len(run.Results))
	w.uint(len(labels.indexes) - 1)
	return Seal(append(w.data, labels.tokens.data...))
}

// UnpackSummary reads [Run.Summary], and goes on using its memory.
func UnpackSummary(sealed []byte) (*Summary, error) {
	r := unseal(sealed)
	s := &Summary{Info: &evidence.RunInfo{
		ID: r.token(), Time: time.UnixMilli(r.int()).UTC(), Commit: r.token(), Branch: r.token(), Author: r.token(),
		Untrusted: r.uint() != 0, Failed: r.uint(),
	}}
	s.attempts = r.uint()
	s.tokens = make([][]byte, r.count())
	for i := range s.tokens {
		s.tokens[i] = r.bytes()
	}
	return s, r.err
}

func (run *Summary) label(index int) string {
	if index < 1 || index > len(run.tokens) {
		return ""
	}
	label, ok := run.labels[index]
	if !ok {
		if run.labels == nil {
			run.labels = map[int]string{}
		}
		label = expandToken(run.tokens[index-1])
		run.labels[index] = label
	}
	return label
}

// AllResults returns every result of the run, given those of the tests that failed,
// its slices, the names of their blocks, and its order or nil.
func (p *Packer) AllResults(
	run *Summary, failures []evidence.Result, parts []Slice, names map[int]Names, order []byte,
) ([]evidence.Result, error) {
	indexes, err := p.resultIndexes(order, run.attempts)
	if err != nil {
		return nil, err
	}
	failed := make(map[evidence.Test]bool, run.Info.Failed)
	for i := range failures {
		failed[failures[i].Test] = true
	}
	places := make([]int, 0, BlockSize)
	results := make([]evidence.Result, run.attempts)
	var ofFailed []int32
	read := 0
	for _, part := range parts {
		block := names[part.Block]
		for len(places) < len(block) {
			places = append(places, len(places))
		}
		err := run.ReadSlice(part.Data, places[:len(block)], func(place int, a *evidence.Attempt) {
			switch name := &block[place]; {
			case !name.Used:
				return
			case read >= len(indexes): // The count below finds this damage.
			case failed[name.Test]:
				ofFailed = append(ofFailed, indexes[read])
			default:
				results[indexes[read]] = resultOf(name.Test, a)
			}
			read++
		})
		if err != nil {
			return nil, err
		}
	}
	if len(ofFailed) != len(failures) || read != run.attempts {
		return nil, ErrDamaged
	}
	// Failures fill the places of the failed tests in the order in which they were reported.
	slices.Sort(ofFailed)
	for i, index := range ofFailed {
		results[index] = failures[i]
	}
	return results, nil
}

func resultOf(test evidence.Test, a *evidence.Attempt) evidence.Result {
	return evidence.Result{
		Test: test, Outcome: a.Outcome, Seconds: a.Seconds, Signature: a.Signature, Stage: a.Stage,
		Host: a.Host, Report: a.Report, Repeat: a.Repeat, Cached: a.Cached, Namesake: a.Namesake,
	}
}
