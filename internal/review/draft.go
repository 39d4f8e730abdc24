package review

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

// drafter finds, for the failures of one run, the quarantine that each belongs to, so that
// a flake has one proposal whatever its values. It reads the queue only if a failure needs it.
type drafter struct {
	*Session
	// stored has each test's proposed quarantines, in any state. It is nil until one is needed.
	stored map[evidence.Test][]route.Proposal
	// known has, of the tests that were looked at, those and the file's with their patterns.
	known  map[evidence.Test][]*candidate
	drafts []*candidate
}

// candidate is a quarantine, proposed or past, that a failure may belong to.
type candidate struct {
	route.Proposal
	// drafted is set once the proposal is to be submitted.
	drafted bool
	// sighted is the signature of the attempt that it was last drafted for.
	sighted evidence.Signature
}

// sighting is a failed attempt that asks for a quarantine.
type sighting struct {
	history.Failure
	// recovered is set if the test got over it, and how says so in a sentence.
	recovered bool
	how       string
	// alone is set if a person asks for this very failure, which then widens no other's pattern.
	alone bool
	// terms returns the router's proposal, or false if it makes none.
	terms func() (route.Proposal, bool)
}

// add drafts what the sighting calls for: a first proposal, newer evidence for one
// that waits, a wider pattern, or the yearly question.
func (d *drafter) add(ctx context.Context, s sighting) error {
	inForce, err := d.inForce(ctx, s.Test)
	if err != nil {
		return err
	}
	readings := symptom.Readings(s.Result)
	due := func(q route.Quarantine) bool { return s.recovered && q.DueForReview(d.now) }
	settled := slices.DeleteFunc(slices.Clone(inForce), due)
	if coversAll(settled, readings) {
		return nil
	}
	candidates, err := d.candidates(ctx, s.Test, inForce)
	if err != nil {
		return err
	}
	for _, fault := range bestReading(candidates, readings) {
		if !coversAll(settled, [][]symptom.Fault{{fault}}) {
			d.addFault(s, fault, inForce)
		}
	}
	return nil
}

// coversAll reports whether the quarantines cover every fault of one of the readings.
func coversAll(quarantines []route.Quarantine, readings [][]symptom.Fault) bool {
	uncovered := func(f symptom.Fault) bool {
		return !slices.ContainsFunc(quarantines, func(q route.Quarantine) bool { return symptom.Covers(q.Pattern, f) })
	}
	covered := func(faults []symptom.Fault) bool { return !slices.ContainsFunc(faults, uncovered) }
	return slices.ContainsFunc(readings, covered)
}

// bestReading returns the first in which every fault has a candidate, or else the first.
func bestReading(candidates []*candidate, readings [][]symptom.Fault) []symptom.Fault {
	isNew := func(f symptom.Fault) bool {
		c, _, _ := nearest(candidates, f)
		return c == nil
	}
	at := slices.IndexFunc(readings, func(faults []symptom.Fault) bool { return !slices.ContainsFunc(faults, isNew) })
	return readings[max(at, 0)]
}

// nearest returns the candidate that fits the fault best, if any does, and its pattern made wide enough.
func nearest(candidates []*candidate, f symptom.Fault) (best *candidate, pattern evidence.Pattern, fit symptom.Fit) {
	for _, c := range candidates {
		if wider, how := symptom.Widen(c.Pattern, f); how > fit {
			best, pattern, fit = c, wider, how
		}
	}
	return best, pattern, fit
}

func (d *drafter) addFault(s sighting, fault symptom.Fault, inForce []route.Quarantine) {
	c, pattern, fit := nearest(d.known[s.Test], fault)
	if c != nil && fit != symptom.Covered && !s.recovered { // Only a recovery shows that a value may vary.
		if !s.alone {
			return
		}
		c = nil
	}
	p, wanted := s.terms()
	if !wanted {
		return
	}
	if c == nil {
		c, pattern = &candidate{Proposal: route.Proposal{Signature: fault.Signature().Exact}}, fault.Pattern()
		d.known[s.Test] = append(d.known[s.Test], c)
	}
	run := s.Run
	p.Project, p.Kind, p.Test, p.Signature, p.Pattern = run.Project, route.KindQuarantine, s.Test, c.Signature, pattern
	p.Amends = slices.ContainsFunc(inForce, func(q route.Quarantine) bool { return q.Signature == c.Signature })
	p.QuietDays = cmp.Or(p.QuietDays, c.QuietDays)
	p.Message, p.LastSeen = fault.Message, sightingOf(run)
	if s.how != "" {
		p.Evidence = append([]string{s.how}, p.Evidence...)
	}
	if c.Proposal, c.sighted = p, s.Signature; !c.drafted {
		d.drafts, c.drafted = append(d.drafts, c), true
	}
}

// candidates returns the test's quarantines of any state, the open ones first.
func (d *drafter) candidates(
	ctx context.Context, test evidence.Test, inForce []route.Quarantine,
) ([]*candidate, error) {
	if found, looked := d.known[test]; looked {
		return found, nil
	}
	if d.stored == nil {
		filter := route.Filter{Projects: []string{d.run.Project}, Kinds: []route.Kind{route.KindQuarantine}}
		all, err := d.Queue.List(ctx, filter)
		if err != nil {
			return nil, err
		}
		d.stored, d.known = map[evidence.Test][]route.Proposal{}, map[evidence.Test][]*candidate{}
		for _, p := range all {
			d.stored[p.Test] = append(d.stored[p.Test], p)
		}
	}
	var quarantines []route.Quarantine
	for _, p := range d.stored[test] {
		q := named(p)
		q.QuietDays = nextQuietDays(p)
		at := slices.IndexFunc(inForce, func(f route.Quarantine) bool { return f.Signature == p.Signature })
		if at >= 0 && p.State == route.Approved {
			q.Pattern = inForce[at].Pattern // The file may have edited it.
		}
		quarantines = append(quarantines, q)
	}
	quarantines, err := WithPatterns(ctx, d.Store, quarantines)
	if err != nil {
		return nil, err
	}
	var found []*candidate
	for _, q := range append(quarantines, inForce...) {
		if !slices.ContainsFunc(found, func(c *candidate) bool { return c.Signature == q.Signature }) {
			p := route.Proposal{Signature: q.Signature, Pattern: q.Pattern, QuietDays: q.QuietDays}
			found = append(found, &candidate{Proposal: p})
		}
	}
	d.known[test] = found
	return found, nil
}

// nextQuietDays returns those for the next revision. A failure that comes back after its
// quarantine lapsed is too rare for the usual term, which would never save a build.
func nextQuietDays(p route.Proposal) int {
	if p.QuietDays > 0 && p.State == route.Expired && p.Decision.State == route.Approved {
		return route.MaxQuietDays
	}
	return p.QuietDays
}

// testsPerRead bounds the memory of long histories. Each read costs as much again as the project has tests.
const testsPerRead = 200

// proposals returns the drafts, each with its failure's track record.
func (d *drafter) proposals(ctx context.Context) (proposals []route.Proposal, _ error) {
	for drafts := range slices.Chunk(d.drafts, testsPerRead) {
		var tests []evidence.Test
		for _, c := range drafts {
			if !slices.Contains(tests, c.Test) {
				tests = append(tests, c.Test)
			}
		}
		histories, err := d.histories(ctx, tests, history.LongWindow)
		if err != nil {
			return nil, err
		}
		for _, c := range drafts {
			p, h := c.Proposal, histories[slices.Index(tests, c.Test)]
			record, sentences := trackRecord(history.Trusted(h), d.MainBranch, c.sighted)
			p.Record, p.Evidence = record, append(sentences, p.Evidence...)
			proposals = append(proposals, redacted(p))
		}
	}
	return proposals, nil
}

func sightingOf(run *evidence.Run) route.Sighting {
	return route.Sighting{Run: run.ID, Time: run.Time, Commit: run.Commit, Branch: run.Branch, URL: run.URL}
}

// trackRecord returns how the failure has behaved, in numbers and in words.
func trackRecord(h evidence.History, mainBranch string, signature evidence.Signature) (route.TrackRecord, []string) {
	const maxProofs = 20
	rate := history.FlakeRate(h, mainBranch, signature)
	if rate.Runs == 0 {
		return route.TrackRecord{}, nil
	}
	sentences := []string{fmt.Sprintf("It flaked in this way in %d of its %s (%s).",
		rate.Flakes, text.Count(rate.Runs, "run"), text.Percent(float64(rate.Flakes)/float64(rate.Runs)))}
	if rate.Runs < history.MinRuns {
		sentences = append(sentences,
			"That is too few runs to measure by, so its rate is taken as "+text.Percent(rate.Share())+".")
	}
	proofs := rate.Proofs[:min(len(rate.Proofs), maxProofs)]
	return route.TrackRecord{FlakeRate: rate.Share(), Since: rate.Since, Proofs: proofs}, sentences
}

// describeRecovery says how the test got over the failure, which the run shows.
func describeRecovery(r history.Recovery, run *evidence.Run) string {
	failed := fmt.Sprintf("It failed so in run %s on %s", r.Run.ID, r.Run.Time.Format(time.DateOnly))
	if r.Proved {
		return failed + ", and passed on the same code."
	}
	return fmt.Sprintf("%s, and passed on the main branch in run %s. That was a later commit, which may have been a fix.",
		failed, run.ID)
}
