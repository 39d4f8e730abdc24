package main

import (
	"slices"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

const (
	// tolerated is the share of gone elements for which the worst sites may be offered another.
	// It cannot be near zero, since where an answer is mislabelled the true one remains.
	tolerated = 0.11
	// minCases keeps a site with a handful of cases from counting as the worst by one mistake.
	minCases = 10
	// maxTenths ends the search for a threshold, where hardly any pair scores as much.
	maxTenths = 100
)

// fitThreshold returns the lowest threshold, in tenths from zero, that suits the worst sites.
// The mean would be set by the many easy ones, and a user has only their own.
func fitThreshold(sites [][]trial) (threshold float64) {
	for tenths := range maxTenths {
		threshold = float64(tenths) / 10
		m := similarity.Matcher{Threshold: threshold, BoxedThreshold: threshold}
		if worstRate(sites, &m) <= tolerated {
			break
		}
	}
	return threshold
}

// worstRate returns the mean share of offers when gone, over the worst quarter of the sites.
func worstRate(sites [][]trial, m *similarity.Matcher) (mean float64) {
	var rates []float64
	for _, trials := range sites {
		var c counts
		c.add(trials, m)
		rates = append(rates, float64(c.OfferedWhenGone)/float64(max(c.Cases, minCases)))
	}
	slices.Sort(rates)
	worst := rates[len(rates)*3/4:]
	for _, rate := range worst {
		mean += rate / float64(len(worst))
	}
	return mean
}
