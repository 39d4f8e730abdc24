package scan

import (
	"bytes"
	"cmp"
	_ "embed" // for the model
	"encoding/json"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/scan/internal/catboost"
)

//go:embed model.json
var embeddedModel string

const (
	maxDrivers = 3
	// minEffect keeps rounding noise from being named as a cause.
	minEffect = 0.05
)

// model turns feature vectors into risks.
type model struct {
	trees *catboost.Model
	names []string
	calibration
}

// calibration is what training adds to CatBoost's export: the line that maps raw
// values to log-odds on tests that the model had not seen, and the threshold.
type calibration struct {
	Slope     float64 `json:"slope"`
	Intercept float64 `json:"intercept"`
	Threshold float64 `json:"threshold"`
}

func readModel(data []byte, names []string) (*model, error) {
	data, err := io.ReadAll(text.NewReader(bytes.NewReader(data)))
	if err != nil {
		return nil, err
	}
	trees, err := catboost.Read(data, names)
	if err != nil {
		return nil, err
	}
	var extra struct {
		Calibration *calibration `json:"calibration"`
	}
	if err := json.Unmarshal(data, &extra); err != nil {
		return nil, err
	}
	if extra.Calibration == nil {
		return nil, errors.New("it has no calibration")
	}
	return &model{trees, names, *extra.Calibration}, nil
}

func (m *model) risk(vector []float32) (float64, []Driver) {
	value, effects := m.trees.Predict(vector)
	var drivers []Driver
	for i, effect := range effects {
		if effect *= m.Slope; effect >= minEffect {
			drivers = append(drivers, Driver{m.names[i], round(float64(vector[i]), 4), round(effect, 3)})
		}
	}
	slices.SortStableFunc(drivers, func(a, b Driver) int { return cmp.Compare(b.Effect, a.Effect) })
	return round(1/(1+math.Exp(-m.Slope*value-m.Intercept)), 6), drivers[:min(len(drivers), maxDrivers)]
}

func round(value float64, places int) float64 {
	return math.Round(value*math.Pow10(places)) / math.Pow10(places)
}
