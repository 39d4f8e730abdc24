package parse

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Builder gathers a report's attempts. Most are bare passes, which it holds in
// a quarter of the space until it can allocate the run's results at once.
type Builder struct {
	Losses
	Size
	chunks    [][]entry
	spellings map[int]string // of the entries whose names had to be cleaned, by their last attempt
}

type entry struct {
	suite, name string
	seconds     float64
	full        *evidence.Result // nil for a bare pass
}

const chunkSize = 1024

// AddPass adds a pass of which no more is known.
func (b *Builder) AddPass(suite, name string, seconds float64) {
	b.add(entry{suite: suite, name: name, seconds: seconds})
}

// Add adds an attempt, which the caller may go on changing until [Builder.Results].
func (b *Builder) Add(res *evidence.Result) {
	b.add(entry{full: res})
	b.Hold(res.Message, res.Stack)
}

func (b *Builder) add(e entry) {
	switch {
	case b.attempts == 0:
		b.chunks = [][]entry{nil} // The first grows as needed: many reports are tiny.
	case b.attempts%chunkSize == 0:
		b.chunks = append(b.chunks, make([]entry, 0, chunkSize))
	}
	last := &b.chunks[len(b.chunks)-1]
	*last = append(*last, e)
	b.attempts++
}

// Results returns the attempts. Call it once, when all are in.
func (b *Builder) Results() []evidence.Result {
	if b.Err() != nil {
		return nil
	}
	results := make([]evidence.Result, b.attempts)
	for c, chunk := range b.chunks {
		for i, e := range chunk {
			res := &results[c*chunkSize+i]
			if e.full != nil {
				*res = *e.full
				continue
			}
			res.Suite, res.Name, res.Outcome, res.Seconds = e.suite, e.name, evidence.Pass, e.seconds
		}
	}
	b.chunks = nil
	b.markRespelled(results)
	return results
}

// Run returns what a reader returns: the results with their losses, and err,
// which is a loss too.
func (b *Builder) Run(results []evidence.Result, err error) (evidence.Run, error) {
	if err = cmp.Or(err, b.Err()); err != nil {
		b.Lose("%v", err)
	}
	return evidence.Run{Results: results, Incomplete: b.Summary()}, err
}

// Losses gathers the reasons why a run is incomplete, and keeps the first few.
type Losses struct {
	reasons []string
	more    int
}

const (
	maxReasons     = 5
	maxReasonBytes = 1000
)

// Lose notes that tests were lost, and why.
func (l *Losses) Lose(format string, args ...any) {
	switch why := text.Line(fmt.Sprintf(format, args...), maxReasonBytes); {
	case slices.Contains(l.reasons, why):
	case len(l.reasons) < maxReasons:
		l.reasons = append(l.reasons, why)
	default:
		l.more++
	}
}

// Summary returns the reasons as [evidence.Run.Incomplete] holds them.
func (l *Losses) Summary() string {
	s := strings.Join(l.reasons, "; ")
	if l.more > 0 {
		s += fmt.Sprintf("; and %d more", l.more)
	}
	return s
}
