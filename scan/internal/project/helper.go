package project

import (
	"cmp"
	"slices"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// maxFollowed bounds the functions that are followed from one helper.
const maxFollowed = 64

// helper sums up a function and all that it calls.
func (v *view) helper(start *function) *syntax.Helper {
	if h := v.helpers[start]; h != nil {
		return h
	}
	h := &syntax.Helper{Name: start.name, Async: start.async}
	type visit struct {
		fn *function
		// holdsUp is set if start's caller has to wait for fn.
		holdsUp bool
	}
	queue := []visit{{start, true}}
	for i := 0; i < len(queue); i++ {
		at := queue[i]
		h.Roles |= at.fn.roles
		holdsUp := at.holdsUp && !at.fn.callsItself()
		for _, s := range at.fn.steps {
			next := visit{s.callee, holdsUp && s.holdsUp}
			if s.ref != "" {
				next.fn = v.resolve(at.fn.file.scope, s.ref).taking(s.args)
			}
			if seconds, sleeps := s.sleeps(next.fn); sleeps && next.holdsUp && h.Pause == nil {
				h.Pause = &syntax.Pause{File: at.fn.file.name, Line: s.line, Seconds: seconds}
			}
			if next.fn != nil && len(queue) < maxFollowed && !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
	}
	h.OnlySleeps = start.onlySleeps && h.Pause != nil
	v.helpers[start] = h
	return h
}

// sleeps reports whether a step is a sleep, or calls a function that is nothing else.
func (s step) sleeps(callee *function) (seconds float64, ok bool) {
	if callee == nil || !callee.onlySleeps {
		return s.seconds, s.isSleep()
	}
	i := slices.IndexFunc(callee.steps, func(inner step) bool { return inner.isSleep() && inner.holdsUp })
	if i < 0 {
		return 0, false
	}
	return cmp.Or(callee.steps[i].seconds, s.seconds), true
}

func (s step) isSleep() bool { return s.callee == nil && s.ref == "" }

// callsItself reports whether a function is recursive, as one is that sleeps between tries.
func (fn *function) callsItself() bool {
	return slices.ContainsFunc(fn.steps, func(s step) bool { return s.callee == fn })
}
