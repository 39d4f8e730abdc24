package scan

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The training command has CatBoost itself write testdata/parity.json.
func TestPredictionsEqualCatBoosts(t *testing.T) {
	data, err := os.ReadFile("testdata/parity.json")
	require.NoError(t, err)
	var cases struct {
		Names       []string
		Vectors     [][]float32
		Predictions []float64
	}
	require.NoError(t, json.Unmarshal(data, &cases))
	require.NotEmpty(t, cases.Vectors)
	m, err := readModel([]byte(embeddedModel), cases.Names)
	require.NoError(t, err)

	var average float64
	for i, vector := range cases.Vectors {
		value, effects := m.trees.Predict(vector)
		assert.InDelta(t, cases.Predictions[i], value, 1e-6)
		for _, effect := range effects {
			value -= effect
		}
		if i == 0 {
			average = value
		}
		assert.InDelta(t, average, value, 1e-9, "effects explain all of the distance from one average")
	}
}

func TestEveryFeatureIsDocumented(t *testing.T) {
	s, err := New(Options{})
	require.NoError(t, err)
	page, err := os.ReadFile("../docs/scan-model.md")
	require.NoError(t, err)
	for _, name := range s.features.Names {
		prefix, rest, _ := strings.Cut(name, "_")
		family := strings.Contains(string(page), "`"+prefix+"_*`") && (prefix == "rule" || strings.Contains(string(page), "`"+rest+"`"))
		assert.True(t, family || strings.Contains(string(page), "`"+name+"`"), "%s is not documented", name)
	}
}

// A model that a user trained with a release names any of these.
func TestReleasedFeaturesRemain(t *testing.T) {
	s, err := New(Options{})
	require.NoError(t, err)
	released, err := os.ReadFile("testdata/released-features.txt")
	require.NoError(t, err)
	assert.Subset(t, s.features.Names, strings.Fields(string(released)))
}

func TestFeaturesOfWordsAndNeighbours(t *testing.T) {
	const source = `package a

import "time"

func TestRestartsWorker(t *testing.T) {
	// Give the socket a moment.
	time.Sleep(2 * time.Second)
	time.Sleep(time.Second)
	check("random retry")
}

func TestParsesInvalidInput(t *testing.T) { check("x") }
`
	s, err := New(Options{Features: true})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "a_test.go")
	require.NoError(t, os.WriteFile(path, []byte(source), 0o600))
	result, err := s.Scan(t.Context(), path)
	require.NoError(t, err)
	require.Len(t, result.Tests, 2)

	busy, calm := result.Tests[0].Features, result.Tests[1].Features
	for name, want := range map[string][2]float64{
		"longest_wait":        {2, 0},
		"timing_names":        {8, 0},
		"title_topics":        {2, 0},
		"title_plain_topics":  {0, 1},
		"string_topics":       {2, 0},
		"comment_topics":      {1, 0},
		"mean_waits":          {1, 1},
		"mean_unsteady_names": {1.5, 1.5},
	} {
		assert.Equal(t, want, [2]float64{busy[name], calm[name]}, name)
	}
	assert.InDelta(t, 3, busy["rare_names"]-calm["rare_names"], 1e-6, "time, Sleep and Second")
}

func TestUnusableModels(t *testing.T) {
	const good = `{"calibration": {"slope": 1}, "scale_and_bias": [1, [0]], "features_info": {"float_features": [{"feature_id": "lines"}]},
		"oblivious_trees": [{"splits": [{"split_type": "FloatFeature", "float_feature_index": 0}], "leaf_values": [0, 1], "leaf_weights": [1, 1]}]}`
	_, err := New(Options{Model: []byte("\ufeff" + good)})
	require.NoError(t, err)
	for cause, model := range map[string]string{
		"unexpected end":          "",
		"not a CatBoost model":    "{}",
		"no calibration":          strings.Replace(good, "calibration", "other", 1),
		`unknown feature "mood"`:  strings.Replace(good, "lines", "mood", 1),
		"other than a numeric":    strings.Replace(good, `index": 0`, `index": 1`, 1),
		"one value for each leaf": strings.Replace(good, "[0, 1]", "[0]", 1),
	} {
		_, err := New(Options{Model: []byte(model)})
		assert.ErrorContains(t, err, cause)
	}
}
