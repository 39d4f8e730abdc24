// Package similarity finds an element of an old page among the elements of a new
// one, or says that it is gone.
//
// A pair's score is a weighted sum of its likenesses, less what the old element
// had to be recognised by. The weights are those of a conditional logit in which
// "gone" is one of the choices and scores zero; eval/locators fits them.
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

// Dot returns the score that the weights v give to a pair.
func (v *Vector) Dot(pair *Vector) (score float64) {
	for i := range v {
		score += v[i] * pair[i]
	}
	return score
}

// Threshold is the score from which a candidate is offered as the old element.
// It is below zero because the fit sees as many gone elements as kept ones.
const Threshold = -0.5

// weights is the output of "go run ./eval/locators -fit FILE".
var weights = Vector{
	sameTag:       1.74,
	likeID:        0.11,
	sameName:      3.73,
	likeClass:     0.19,
	likeHref:      0.98,
	sameText:      1.55,
	likeText:      2.24,
	sharedWords:   3.26,
	likeNeighbors: 3.81,
	likePath:      2.67,
	near:          3.21,
	likeSize:      1.15,
	bothControls:  1.83,
	anyIdentity:   2.64,
	always:        -5.22,
	hadID:         -0.98,
	hadName:       -0.65,
	hadClass:      -1.02,
	hadHref:       -2.71,
	hadText:       -4.08,
	hadNeighbors:  -2.12,
	hadBox:        -1.82,
}

// Score says how surely candidate is what became of old.
func Score(old, candidate *Profile) float64 {
	pair := Compare(old, candidate)
	return weights.Dot(&pair)
}

// Best returns the index of the candidate that is most like old, or -1 if there
// are none, and whether it is alike enough to offer.
func Best(old *Profile, candidates []*Profile) (index int, offered bool) {
	return weights.Best(old, candidates)
}

// Best is the function [Best] with v as the weights.
func (v *Vector) Best(old *Profile, candidates []*Profile) (index int, offered bool) {
	index, best := -1, 0.0
	for i, candidate := range candidates {
		pair := Compare(old, candidate)
		if score := v.Dot(&pair); index < 0 || score > best {
			index, best = i, score
		}
	}
	return index, index >= 0 && best >= Threshold
}
