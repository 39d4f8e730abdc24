package flakewarden

import (
	"cmp"
	"runtime"
	"sync"
)

// failuresPerCore is the fewest failed tests that are worth a core of their own.
const failuresPerCore = 100

// inParts shares the range from 0 to n among the cores, in parts of at least
// least, and returns the error of the earliest part that has one.
func inParts(n, least int, work func(from, to int) error) error {
	const mostParts = 4 // Each may take a connection to the store.
	parts := min(n/least, runtime.GOMAXPROCS(0), mostParts)
	if parts <= 1 {
		return work(0, n)
	}
	errs := make([]error, parts)
	var group sync.WaitGroup
	for i := range parts {
		group.Go(func() { errs[i] = work(i*n/parts, (i+1)*n/parts) })
	}
	group.Wait()
	return cmp.Or(errs...)
}

// forEach calls work on every item, several at a time if there are many.
func forEach[T any](items []T, work func(T)) {
	_ = inParts(len(items), failuresPerCore, func(from, to int) error { // It has no error to return.
		for _, item := range items[from:to] {
			work(item)
		}
		return nil
	})
}
