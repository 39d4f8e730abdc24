package parse

import "github.com/flakewarden/flakewarden/evidence"

// Size is how much of a run is held in memory.
type Size struct{ attempts, said int }

// Count counts an attempt.
func (s *Size) Count(res *evidence.Result) {
	s.attempts++
	s.Hold(res.Message, res.Stack)
}

// Len returns the number of attempts, which is the index of the next.
func (s *Size) Len() int { return s.attempts }

// Hold counts the text of a failure that is not in a result yet.
func (s *Size) Hold(texts ...string) {
	for _, said := range texts {
		s.said += len(said)
	}
}

// Err reports whether the run is past a limit.
func (s *Size) Err() error {
	switch {
	case s.attempts > MaxAttempts:
		return ErrAttempts
	case s.said > MaxSaidBytes:
		return ErrSaid
	}
	return nil
}
