package eval

import (
	"iter"
	"math"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
)

// Share is a count out of a total.
type Share struct {
	Count int `json:"count"`
	Of    int `json:"of"`
	// Rate is Count over Of, or 0 if Of is.
	Rate float64 `json:"rate"`
}

func (s *Share) add(hit bool) {
	if s.Of++; hit {
		s.Count++
	}
	s.Rate = float64(s.Count) / float64(s.Of)
}

// Metrics says how verdicts compare with labels.
type Metrics struct {
	// Confusion counts failures by their true label, then by their verdict's.
	Confusion map[evidence.Label]map[evidence.Label]int `json:"confusion"`
	// Accuracy leaves out persistent failures, whose cause is unknown.
	Accuracy Share `json:"accuracy"`
	// DefectsHidden is the real defects that got another label.
	DefectsHidden Share `json:"defects_hidden"`
	// DefectsHiddenUpperBound is the exact one-sided 95% bound on that rate. It
	// takes failures as independent, and so is too low where one change broke many tests.
	DefectsHiddenUpperBound float64 `json:"defects_hidden_upper_bound"`
	// DefectsExcused is the real defects that did not block.
	DefectsExcused Share `json:"defects_excused"`
	// NoiseEscalated is the flaky and environment failures that were called real defects.
	NoiseEscalated Share `json:"noise_escalated"`
	// NoiseAccused is the noise that was called a regression, and DefectsNamed the real defects that were.
	NoiseAccused Share `json:"noise_accused"`
	DefectsNamed Share `json:"defects_named"`
	// PersistentCalledFlaky is the persistent failures that were called flaky.
	PersistentCalledFlaky Share `json:"persistent_called_flaky"`
	// SettledByScorer is the labelled failures that the scorer settled alone.
	SettledByScorer Share `json:"settled_by_scorer"`
	// Unmatched is the labels that fit no verdict. They are in no other figure.
	Unmatched []Truth `json:"unmatched"`
}

// Score compares the verdicts of a replay with the truth. Verdicts with no label are passed over.
func Score(assessments iter.Seq2[*flakewarden.Assessment, error], truths []Truth) (*Metrics, error) {
	labelled, unmatched, err := Match(assessments, truths)
	if err != nil {
		return nil, err
	}
	m := &Metrics{Confusion: map[evidence.Label]map[evidence.Label]int{}, Unmatched: unmatched}
	for _, l := range labelled {
		m.add(l.Label, l.Verdict)
	}
	m.DefectsHiddenUpperBound = upperBound(m.DefectsHidden.Count, m.DefectsHidden.Of)
	return m, nil
}

func (m *Metrics) add(truth evidence.Label, v evidence.Verdict) {
	if m.Confusion[truth] == nil {
		m.Confusion[truth] = map[evidence.Label]int{}
	}
	m.Confusion[truth][v.Label]++
	m.SettledByScorer.add(v.DecidedBy == evidence.ByScorer)
	switch truth {
	case Persistent:
		m.PersistentCalledFlaky.add(v.Label == evidence.Flaky)
		return
	case evidence.RealDefect:
		m.DefectsHidden.add(v.Label != evidence.RealDefect)
		m.DefectsExcused.add(!v.Blocking)
		m.DefectsNamed.add(v.Cause == evidence.Regression)
	default:
		m.NoiseEscalated.add(v.Label == evidence.RealDefect)
		m.NoiseAccused.add(v.Cause == evidence.Regression)
	}
	m.Accuracy.add(v.Label == truth)
}

// upperBound is Clopper and Pearson's: the rate at which k or fewer hits in n have a chance of 5%.
func upperBound(k, n int) float64 {
	if k >= n {
		return 1
	}
	low, high := float64(k)/float64(n), 1.0
	for range 60 {
		if p := (low + high) / 2; binomialAtMost(k, n, p) > 0.05 {
			low = p
		} else {
			high = p
		}
	}
	return high
}

func binomialAtMost(k, n int, p float64) float64 {
	sum, logTerm := 0.0, float64(n)*math.Log1p(-p)
	for i := 0; i <= k; i++ {
		sum += math.Exp(logTerm)
		logTerm += math.Log(float64(n-i)/float64(i+1)) + math.Log(p) - math.Log1p(-p)
	}
	return sum
}
