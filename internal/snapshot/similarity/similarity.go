// Package similarity finds an element of an old page among the elements of a new
// one, or says that it is gone.
//
// A pair's score is a weighted sum of its likenesses, less what the old element
// had to be recognised by. The weights are those of a conditional logit in which
// "gone" is one of the choices and scores zero; eval/locators fits them.
// [Matcher.Decide] turns the scores into an answer.
package similarity

// Element is what the matcher knows of an element. Any field may be empty.
type Element struct {
	Tag   string `json:"tag"`
	ID    string `json:"id"`
	Name  string `json:"name"`
	Class string `json:"class"`
	Href  string `json:"href"`
	Alt   string `json:"alt"`
	// Text is what a person reads on the element, and Neighbors what they read around it.
	Text      string `json:"text"`
	Neighbors string `json:"neighbor_text"`
	// XPath leads from the root, with an index at each step.
	XPath string `json:"xpath"`
	// Box is x, y, width and height in pixels. Pages saved as HTML have none.
	Box [4]float64 `json:"box"`
}

// Vector holds one number for each feature: a pair's values, or their weights.
type Vector [features]float64

// Boxed reports whether a pair's features take in the old element's position.
func (v *Vector) Boxed() bool { return v[hadBox] != 0 }

// Dot returns the score that the weights v give to a pair.
func (v *Vector) Dot(pair *Vector) (score float64) {
	for i := range v {
		score += v[i] * pair[i]
	}
	return score
}

// Matcher is what eval/locators fits.
type Matcher struct {
	Weights Vector `json:"weights"`
	// Threshold is the score from which a candidate can be the old element.
	Threshold float64 `json:"threshold"`
	// BoxedThreshold takes its place where the elements' positions are known.
	BoxedThreshold float64 `json:"boxed_threshold"`
}

// Shipped is the output of "go run ./eval/locators -fit FILE".
var Shipped = Matcher{
	Threshold:      1.2,
	BoxedThreshold: 0.8,
	Weights: Vector{
		sameTag:         2.05,
		sameName:        3.93,
		likeHref:        0.74,
		sameText:        1.74,
		likeText:        1.98,
		sharedWords:     1.85,
		sharedNeighbors: 3.51,
		likePath:        2.72,
		near:            1.69,
		sameLevel:       2.29,
		likeSize:        0.99,
		bothControls:    1.92,
		anyIdentity:     2.44,
		otherWords:      -2.31,
		otherTarget:     -1.39,
		wasNeighbor:     -1.89,
		always:          -5.13,
		hadID:           -1.01,
		hadName:         -0.55,
		hadClass:        -1.04,
		hadHref:         -2.3,
		hadText:         -3.07,
		hadNeighbors:    -2.23,
		hadBox:          -2.73,
	},
}

// Score says how surely candidate is what became of old.
func (m *Matcher) Score(old, candidate *Profile) float64 {
	pair := Compare(old, candidate)
	return m.Weights.Dot(&pair)
}
