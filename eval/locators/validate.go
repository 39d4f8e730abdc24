package main

import (
	"fmt"
	"slices"

	"github.com/flakewarden/flakewarden/internal/snapshot/similarity"
)

type fitted struct {
	similarity.Matcher
	WithBoxes    measured       `json:"cross_validated"`
	WithoutBoxes measured       `json:"cross_validated_without_boxes"`
	Snapshots    snapshotCounts `json:"cross_validated_snapshots"`
}

// measured holds the counts when an old element is seen alone, and when its page is known.
type measured struct {
	counts
	WithOldPage counts `json:"with_old_page"`
}

func (t *measured) add(s *site, pairs [][]similarity.Vector, m *similarity.Matcher) {
	trials := newTrials(s, pairs, &m.Weights)
	t.counts.add(trials, m)
	t.WithOldPage.add(withOldPage(s, trials), m)
}

// compared is a site with all that does not depend on a fit.
type compared struct {
	*site
	boxed, plain [][]similarity.Vector
	lessons      []choice
}

// crossValidate fits a matcher to all the sites, and judges each site by a fit to the others.
func crossValidate(sites []site) (any, error) {
	all := make([]compared, len(sites))
	for i := range sites {
		c := compared{site: &sites[i], boxed: sites[i].pairs(true), plain: sites[i].pairs(false)}
		c.lessons = slices.Concat(c.choices(c.boxed), c.choices(c.plain))
		all[i] = c
	}
	result := fitted{Matcher: fit(all)}
	for i, c := range all {
		m := fit(slices.Concat(all[:i], all[i+1:]))
		result.WithBoxes.add(c.site, c.boxed, &m)
		result.WithoutBoxes.add(c.site, c.plain, &m)
		if err := result.Snapshots.add(c.site, &m); err != nil {
			return nil, fmt.Errorf("site %d: %w", i+1, err)
		}
	}
	return result, nil
}

// fit gives pages with boxes and without one set of weights, and a threshold each.
func fit(sites []compared) similarity.Matcher {
	var choices []choice
	for _, c := range sites {
		choices = append(choices, c.lessons...)
	}
	weights := fitWeights(choices)
	var boxed, plain [][]trial
	for _, c := range sites {
		boxed = append(boxed, newTrials(c.site, c.boxed, &weights))
		plain = append(plain, newTrials(c.site, c.plain, &weights))
	}
	return similarity.Matcher{Weights: weights, Threshold: fitThreshold(plain), BoxedThreshold: fitThreshold(boxed)}
}
