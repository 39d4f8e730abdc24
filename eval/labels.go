package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Truth is what one failure really was: a line of a label file.
type Truth struct {
	Run string `json:"run"`
	// Test with no variant stands for the test in every variant.
	evidence.Test
	// Label is one of the three labels, or [Persistent].
	Label evidence.Label `json:"label"`
}

// Persistent labels a failure that is known not to be flaky, though its cause is unknown.
const Persistent evidence.Label = "persistent"

// ReadLabels reads a label file: JSON Lines of {"run", "suite", "name", "label"}.
func ReadLabels(r io.Reader) ([]Truth, error) {
	var truths []Truth
	decoder := json.NewDecoder(text.NewReader(r))
	for {
		var t Truth
		err := decoder.Decode(&t)
		t.Label = evidence.Label(strings.ToLower(strings.TrimSpace(string(t.Label))))
		switch {
		case errors.Is(err, io.EOF) && len(truths) > 0:
			return truths, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("there are no labels")
		case err != nil:
			return nil, fmt.Errorf(`label %d is not a JSON object of "run", "suite", "name" and "label": %w`, len(truths)+1, err)
		case t.Run == "":
			return nil, fmt.Errorf(`label %d has no "run"`, len(truths)+1)
		case !t.Label.Valid() && t.Label != Persistent:
			return nil, fmt.Errorf("label %d is %q; use real_defect, flaky, environment or persistent", len(truths)+1, t.Label)
		}
		truths = append(truths, t)
	}
}

// Labelled is a verdict beside the truth about its failure.
type Labelled struct {
	Truth
	Verdict evidence.Verdict
}

// Match returns the verdicts that have a label, in the order of their runs, and the labels that fit
// no verdict. A run in shards is judged again with each, and its last verdict stands.
func Match(
	assessments iter.Seq2[*flakewarden.Assessment, error], truths []Truth,
) (labelled []Labelled, unmatched []Truth, err error) {
	type failure struct {
		run  string
		test evidence.Test
	}
	labels := make(map[failure]Truth, len(truths))
	for _, t := range truths {
		if other, twice := labels[failure{t.Run, t.Test}]; twice && other.Label != t.Label {
			return nil, nil, fmt.Errorf("%s in run %q is labelled both %s and %s; keep one",
				t.Test, t.Run, other.Label, t.Label)
		}
		labels[failure{t.Run, t.Test}] = t
	}
	places, matched := map[failure]int{}, map[Truth]bool{}
	for a, err := range assessments {
		if err != nil {
			return nil, nil, err
		}
		for _, v := range a.Verdicts {
			f := failure{a.Run, v.Test()}
			truth, known := labels[f]
			if !known {
				truth, known = labels[failure{a.Run, evidence.Test{Suite: v.Suite, Name: v.Name}}]
			}
			if at, seen := places[f]; seen {
				labelled[at].Verdict = v
			} else if known {
				places[f], matched[truth] = len(labelled), true
				labelled = append(labelled, Labelled{truth, v})
			}
		}
	}
	unmatched = []Truth{}
	for _, t := range truths {
		if !matched[t] {
			unmatched = append(unmatched, t)
		}
	}
	return labelled, unmatched, nil
}
