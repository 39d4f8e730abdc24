package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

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
