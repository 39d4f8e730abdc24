package web

import (
	"sync"
	"time"
)

// recent keeps for a while what is slow to read from the checkout. Nothing from the store is kept.
type recent[T any] struct {
	mu     sync.Mutex
	value  T
	readAt time.Time
	known  bool
}

// get returns the kept value, or reads it again if it is older than life. Callers that come together share one read.
func (r *recent[T]) get(now time.Time, life time.Duration, read func() (T, error)) (T, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.known && now.Sub(r.readAt).Abs() < life {
		return r.value, nil
	}
	value, err := read()
	if err == nil {
		r.value, r.readAt, r.known = value, now, true
	}
	return value, err
}
