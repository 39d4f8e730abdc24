package codec

import (
	"encoding/json"
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
)

// storedExperiment is kept as JSON, since few runs have any.
type storedExperiment struct {
	evidence.Experiment
	// Signature is that of its Failure, whose own JSON leaves it out.
	Signature evidence.Signature `json:"signature,omitzero"`
}

func (w *detailsWriter) experiments(all []evidence.Experiment) {
	w.uint(len(all))
	for _, e := range all {
		stored := storedExperiment{Experiment: e}
		if e.Failure != nil {
			stored.Signature = e.Failure.Signature
		}
		data, _ := json.Marshal(stored) // Only a rate that is no number could fail, and the engine refuses that.
		w.string(string(data))
	}
}

func (r *detailsReader) experiments() (all []evidence.Experiment) {
	for range r.count() {
		var stored storedExperiment
		if err := json.Unmarshal([]byte(r.string()), &stored); err != nil && r.err == nil {
			r.err = fmt.Errorf("an experiment is damaged: %w", err)
		}
		if stored.Failure != nil {
			stored.Failure.Signature = stored.Signature
		}
		all = append(all, stored.Experiment)
	}
	return all
}
