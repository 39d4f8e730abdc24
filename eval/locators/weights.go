package main

import (
	"math"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

const (
	// ridge pulls the weights toward zero, since a few labels are wrong and sites differ.
	ridge = 1.0
	// newtonSteps is enough for the fit to settle twice: trusting every answer, then with labelDoubt.
	newtonSteps = 14
	// labelDoubt is the chance below which an answer is more likely a wrong label than a lesson.
	labelDoubt = 0.02
)

// choice is one question to learn from. Its answer is -1 for "gone".
type choice struct {
	options []similarity.Vector
	answer  int
}

// choices asks for each of a site's old elements twice: as it is, and with its answer gone.
func (s *site) choices(pairs [][]similarity.Vector) (choices []choice) {
	for i, c := range s.Cases {
		gone := choice{answer: -1}
		for j, pair := range pairs[i] {
			if !s.nested(j, c.Answer) {
				gone.options = append(gone.options, pair)
			}
		}
		choices = append(choices, choice{pairs[i], c.Answer}, gone)
	}
	return choices
}

type matrix [len(similarity.Vector{})]similarity.Vector

// fitWeights maximises the penalised likelihood of the choices, by Newton's method.
func fitWeights(choices []choice) (weights similarity.Vector) {
	for round := range newtonSteps {
		doubt := 0.0
		if round >= newtonSteps/2 {
			doubt = labelDoubt
		}
		var slope similarity.Vector
		var curvature matrix
		for i := range weights {
			slope[i], curvature[i][i] = -ridge*weights[i], ridge
		}
		for _, c := range choices {
			c.accumulate(&weights, &slope, &curvature, doubt)
		}
		step := solve(curvature, slope)
		damping := min(1, 4/math.Sqrt(step.Dot(&step))) // Far from the optimum a full step overshoots.
		for i := range weights {
			weights[i] += damping * step[i]
		}
	}
	for i := range weights {
		weights[i] = math.Round(weights[i]*100) / 100
	}
	return weights
}

// accumulate adds the first and the negated second derivatives of the choice's log-likelihood.
func (c choice) accumulate(weights, slope *similarity.Vector, curvature *matrix, doubt float64) {
	odds, total := make([]float64, len(c.options)), 1.0 // "Gone" scores zero.
	for i := range c.options {
		odds[i] = math.Exp(weights.Dot(&c.options[i]))
		total += odds[i]
	}
	belief := 1.0
	if c.answer >= 0 {
		p := odds[c.answer] / total
		belief = p / (p + doubt)
	}
	var mean similarity.Vector
	for i := range c.options {
		option, p := &c.options[i], odds[i]/total
		if p < 1e-7 { // Most candidates, which add nothing.
			continue
		}
		for j, x := range option {
			if x == 0 {
				continue
			}
			mean[j] += p * x
			for k := range option {
				curvature[j][k] += belief * p * x * option[k]
			}
		}
	}
	for j := range mean {
		slope[j] -= belief * mean[j]
		if c.answer >= 0 {
			slope[j] += belief * c.options[c.answer][j]
		}
		for k := range mean {
			curvature[j][k] -= belief * mean[j] * mean[k]
		}
	}
}

// solve returns x such that a·x = b. Since a is positive definite, it needs no pivoting.
func solve(a matrix, b similarity.Vector) similarity.Vector {
	for i := range a {
		for j := range a {
			if j == i {
				continue
			}
			factor := a[j][i] / a[i][i]
			for k := range a {
				a[j][k] -= factor * a[i][k]
			}
			b[j] -= factor * b[i]
		}
	}
	for i := range b {
		b[i] /= a[i][i]
	}
	return b
}
