package codec

import (
	"encoding/gob"
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// experiments need no packing of their own, since few runs have any. Unlike JSON, gob keeps any text as it is.
func (w *detailsWriter) experiments(all []evidence.Experiment) {
	var data strings.Builder
	_ = gob.NewEncoder(&data).Encode(all) // Plain values always encode.
	w.string(data.String())
}

func (r *detailsReader) experiments() (all []evidence.Experiment) {
	if err := gob.NewDecoder(strings.NewReader(r.string())).Decode(&all); err != nil && r.err == nil {
		r.err = fmt.Errorf("the experiments are damaged: %w", err)
	}
	return all
}
