package main

import (
	"fmt"
	"math"
	"slices"
	"sort"
)

type model struct {
	intercept float64
	weights   []float64
}

func (m model) chance(e example) float64 {
	logOdds := m.intercept
	for i, f := range e.features {
		logOdds += m.weights[i] * f.Value
	}
	return 1 / (1 + math.Exp(-logOdds))
}

const (
	// ridge pulls the weights toward zero, since some labels are wrong and projects differ.
	ridge = 1.0
	// steps is enough for the weights to settle to two places.
	steps    = 3000
	momentum = 0.95
)

// fit maximises the penalised likelihood of the examples, by gradient ascent. No
// weight may fall below zero, so that each feature keeps the meaning that it is given.
func fit(examples []example) model {
	n := len(examples[0].features)
	m, velocity := model{weights: make([]float64, n)}, make([]float64, n+1)
	total := ridge
	for _, e := range examples {
		total += e.weight
	}
	rate := 4 / (total * float64(n+1)) // The likelihood curves no more sharply than its inverse.
	for range steps {
		slope := make([]float64, n+1) // The intercept's is last.
		for _, e := range examples {
			miss := e.weight * (e.truth() - m.chance(e))
			for i, f := range e.features {
				slope[i] += miss * f.Value
			}
			slope[n] += miss
		}
		for i := range m.weights {
			velocity[i] = momentum*velocity[i] + rate*(slope[i]-ridge*m.weights[i])
			m.weights[i] = max(m.weights[i]+velocity[i], 0)
		}
		velocity[n] = momentum*velocity[n] + rate*slope[n]
		m.intercept += velocity[n]
	}
	return m
}

func (e example) truth() float64 {
	if e.flaky {
		return 1
	}
	return 0
}

// result says how well a score ranks, and how true it is as a probability.
type result struct {
	flaky, others int
	// auc is the chance that a flake scores higher than another failure. It is NaN without both.
	auc float64
	// miscalibration is the mean gap between the score and the share of flakes, over ten bands of scores.
	miscalibration float64
}

func (r result) String() string {
	return fmt.Sprintf("%d flaky, %d others, AUC %.3f, calibration error %.3f", r.flaky, r.others, r.auc, r.miscalibration)
}

func check(examples []example, chance func(example) float64) result {
	var flaky, others []float64
	var gaps [10]float64
	for _, e := range examples {
		p := chance(e)
		gaps[min(int(10*p), 9)] += p - e.truth()
		if e.flaky {
			flaky = append(flaky, p)
		} else {
			others = append(others, p)
		}
	}
	r := result{flaky: len(flaky), others: len(others)}
	for _, gap := range gaps {
		r.miscalibration += math.Abs(gap) / float64(len(examples))
	}
	slices.Sort(others)
	for _, p := range flaky {
		below, _ := slices.BinarySearch(others, p)
		notAbove := sort.Search(len(others), func(i int) bool { return others[i] > p })
		r.auc += float64(below+notAbove) / 2
	}
	r.auc /= float64(len(flaky) * len(others))
	return r
}
