package insight

import (
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// way is one way in which a test has failed: a signature or, for a failure that has none, a message.
type way struct {
	Signature evidence.Signature
	// Message is the start of what it said in Run, which is its latest trusted run if it has one.
	Message, Run string
	Trusted      bool
	Runs         int
	First, Last  time.Time
}

// ways is in the order of their first failures.
type ways []way

// with counts one more run, and keeps what shorten leaves of its messages. It changes ws.
func (ws ways) with(s *sighting, run *evidence.RunInfo, shorten func(string) string) ways {
	var inRun ways
	for _, attempt := range s.said {
		w := way{attempt.signature, shorten(attempt.message), run.ID, !run.Untrusted, 1, run.Time, run.Time}
		inRun = append(slices.DeleteFunc(inRun, w.is), w)
	}
	return ws.join(inRun)
}

func (w way) is(other way) bool {
	return w.Signature.Exact == other.Signature.Exact && (w.Signature.Exact != "" || w.Message == other.Message)
}

// join adds the ways of later runs. It changes ws.
func (ws ways) join(later ways) ways {
	for _, w := range later {
		if i := slices.IndexFunc(ws, w.is); i >= 0 {
			ws[i] = ws[i].join(w)
		} else {
			ws = append(ws, w)
		}
	}
	return ws
}

func (w way) join(later way) way {
	if later.Trusted || !w.Trusted {
		w.Signature, w.Message, w.Run, w.Trusted = later.Signature, later.Message, later.Run, later.Trusted
	}
	w.Runs, w.Last = w.Runs+later.Runs, later.Last
	return w
}

// bySignature returns the ways with those that have no signature as one.
func (ws ways) bySignature() (all ways) {
	place := map[string]int{}
	for _, w := range slices.SortedStableFunc(slices.Values(ws), func(a, b way) int { return a.Last.Compare(b.Last) }) {
		i, seen := place[w.Signature.Exact]
		if !seen {
			place[w.Signature.Exact], all = len(all), append(all, w)
			continue
		}
		all[i] = all[i].join(w)
		if w.First.Before(all[i].First) {
			all[i].First = w.First
		}
	}
	return all
}

// trusted returns the way with that exact signature, if a trusted run had it.
func (ws ways) trusted(signature string) (way, bool) {
	for _, w := range ws.bySignature() {
		if w.Signature.Exact == signature && w.Trusted {
			return w, true
		}
	}
	return way{}, false
}

// said returns the start of a message, on one line.
func said(message string) string { return text.Line(text.Head(message, mostSaid), 300) }
