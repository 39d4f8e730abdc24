// Package catboost evaluates a model that CatBoost exported as JSON. It reads
// symmetric trees over numeric features, with one output.
package catboost

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

const maxDepth = 16 // CatBoost's own limit

// Model is a sum of symmetric trees. It is safe for concurrent use.
type Model struct {
	trees       []tree
	scale, bias float64
}

// tree asks one question at each depth. The answer to splits[d] is bit d of the leaf's index.
type tree struct {
	splits []split
	// means[d][i] is the mean leaf, over the training data, where the questions from d on gave i.
	// So means[0] holds the leaves.
	means [][]float64
}

type split struct {
	feature int
	border  float32
}

type export struct {
	Features struct {
		Floats []struct {
			Name string `json:"feature_id"`
		} `json:"float_features"`
	} `json:"features_info"`
	Trees []struct {
		Leaves  []float64 `json:"leaf_values"`
		Weights []float64 `json:"leaf_weights"`
		Splits  []struct {
			Type    string  `json:"split_type"`
			Feature int     `json:"float_feature_index"`
			Border  float32 `json:"border"`
		} `json:"splits"`
	} `json:"oblivious_trees"`
	ScaleAndBias [2]json.RawMessage `json:"scale_and_bias"`
}

// Read reads an exported model, to be given vectors whose numbers have these names.
func Read(data []byte, names []string) (*Model, error) {
	var e export
	if err := json.Unmarshal(data, &e); err != nil {
		return nil, err
	}
	m := &Model{}
	var bias [1]float64
	if len(e.Trees) == 0 ||
		json.Unmarshal(e.ScaleAndBias[0], &m.scale) != nil ||
		json.Unmarshal(e.ScaleAndBias[1], &bias) != nil {
		return nil, errors.New("not a CatBoost model of symmetric trees")
	}
	m.bias = bias[0]
	places := make([]int, len(e.Features.Floats))
	for i, f := range e.Features.Floats {
		places[i] = slices.Index(names, f.Name)
		if places[i] < 0 {
			return nil, fmt.Errorf("it needs the unknown feature %.40q", f.Name)
		}
	}
	for i, exported := range e.Trees {
		var t tree
		for _, s := range exported.Splits {
			if s.Type != "FloatFeature" || s.Feature < 0 || s.Feature >= len(places) {
				return nil, fmt.Errorf("tree %d splits on something other than a numeric feature", i)
			}
			t.splits = append(t.splits, split{places[s.Feature], s.Border})
		}
		leaves := len(exported.Leaves)
		if len(t.splits) > maxDepth || leaves != 1<<len(t.splits) || len(exported.Weights) != leaves {
			return nil, fmt.Errorf("tree %d does not have one value for each leaf", i)
		}
		t.means = means(exported.Leaves, exported.Weights)
		m.trees = append(m.trees, t)
	}
	return m, nil
}

func means(values, weights []float64) [][]float64 {
	levels := [][]float64{values}
	for len(values) > 1 {
		mean, weight := make([]float64, len(values)/2), make([]float64, len(values)/2)
		for i := range mean {
			if weight[i] = weights[2*i] + weights[2*i+1]; weight[i] > 0 {
				mean[i] = (values[2*i]*weights[2*i] + values[2*i+1]*weights[2*i+1]) / weight[i]
			}
		}
		values, weights, levels = mean, weight, append(levels, mean)
	}
	return levels
}

// Predict returns the model's raw value, in log-odds, and each feature's effect
// on it: how far that feature's answers moved the expected value in each tree.
// The effects add up to the distance from the value for an average test.
func (m *Model) Predict(vector []float32) (value float64, effects []float64) {
	effects = make([]float64, len(vector))
	for _, t := range m.trees {
		at := 0
		for d := len(t.splits) - 1; d >= 0; d-- {
			s, before := t.splits[d], t.means[d+1][at]
			if at *= 2; vector[s.feature] > s.border {
				at++
			}
			effects[s.feature] += m.scale * (t.means[d][at] - before)
		}
		value += t.means[0][at]
	}
	return m.scale*value + m.bias, effects
}
