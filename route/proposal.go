// Package route turns verdicts into actions, and keeps a person in charge of
// every change.
//
// A [Policy] says what to do about a verdict, and drafts a [Proposal] where that
// means a change. Proposals wait in a [Queue] until a person makes a [Decision]
// on their exact content, and the queue keeps an [Event] for every step.
package route

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Kind is what a proposal would change.
type Kind string

// The kinds of proposal.
const (
	KindQuarantine Kind = "quarantine" // stop one failure of one test from blocking
	KindRepair     Kind = "repair"     // patch a test's source
	KindBaseline   Kind = "baseline"   // replace an expected snapshot
	KindRelease    Kind = "release"    // end the quarantines of a test that was fixed; only the engine proposes it
)

// State is where a proposal stands. More may be added.
type State string

// The states of a proposal. Only one that is Approved has any effect.
const (
	Pending   State = "pending"
	Approved  State = "approved"
	Rejected  State = "rejected"
	Applied   State = "applied"   // a repair, baseline or release that was carried out
	Expired   State = "expired"   // out of time, or overtaken by events
	Withdrawn State = "withdrawn" // taken back by a person
	Tripped   State = "tripped"   // a quarantine whose failure turned steady on the main branch
	Released  State = "released"  // a quarantine whose release was approved
)

// States returns every state.
func States() []State {
	return []State{Pending, Approved, Rejected, Applied, Expired, Withdrawn, Tripped, Released}
}

// Proposal is a change that waits for a person. A router sets Kind and the
// change, and may set Summary and Evidence. The engine and the queue set the rest.
type Proposal struct {
	// ID is the same for every proposal of one kind with one signature, in any store.
	ID      string `json:"id"`
	Project string `json:"project,omitempty"`
	Kind    Kind   `json:"kind"`
	State   State  `json:"state"`
	evidence.Test
	// Signature is the exact signature of the failure as it was first proposed.
	Signature string `json:"signature,omitempty"`
	// Pattern is what a quarantine covers. Without one, it covers the failure that it names.
	Pattern evidence.Pattern `json:"pattern,omitzero"`

	// Owner is who should fix the test.
	Owner string `json:"owner,omitempty"`
	// Days is a fixed term for a quarantine, from its approval, of at most [MaxDays].
	// With zero it renews, and lapses after QuietDays, or else [DefaultQuietDays], without a recovery.
	Days      int `json:"days,omitempty"`
	QuietDays int `json:"quiet_days,omitempty"`
	// Change is what a repair or a baseline writes.
	Change *Change `json:"change,omitempty"`
	// Releases is a digest of the approvals that a release ends, and Signatures are their quarantines'.
	Releases   string   `json:"releases,omitempty"`
	Signatures []string `json:"signatures,omitempty"`
	// Revision starts at 1, and grows whenever the proposal needs a new decision.
	Revision int `json:"revision"`
	// Digest covers all of the above but the state. A decision binds to it. Seeing
	// the failure again leaves it as it is, and it is never used for a second decision.
	Digest string `json:"digest"`

	// Summary says in one line what approval would do.
	Summary string `json:"summary"`
	// Message is the start of what the test said.
	Message string `json:"message,omitempty"`
	// Evidence holds sentences that a reviewer can check.
	Evidence []string `json:"evidence"`
	// Record is what history said of the failure. It stays as it was at the decision.
	Record TrackRecord `json:"record,omitzero"`
	// LastSeen is the latest run that led to the proposal before it was decided.
	LastSeen Sighting `json:"last_seen,omitzero"`

	// Proposed is when this revision was queued.
	Proposed time.Time `json:"proposed"`
	// Decision is a person's answer to this revision.
	Decision Decision `json:"decision,omitzero"`
	// Expires is when an approved quarantine, or a pending proposal, lapses
	// unless its failure is seen again. An applied change should have reached every branch by then.
	Expires time.Time `json:"expires,omitzero"`
	// Ends is when an approved quarantine that renews can do so no longer.
	Ends time.Time `json:"ends,omitzero"`

	// Amends marks a revision of a quarantine that was in force. Rejecting it leaves that as it is.
	Amends bool `json:"amends,omitempty"`
	// Held is the queue's earlier approval, which stays in force until this revision is approved.
	Held *Quarantine `json:"held,omitempty"`
	// Filed marks a quarantine that was seen in the file. Deleting it there ends it.
	Filed bool `json:"filed,omitempty"`
}

// TrackRecord is how a failure has behaved.
type TrackRecord struct {
	// FlakeRate is the share of the test's runs that had the failure.
	FlakeRate float64 `json:"flake_rate"`
	// Since is the time of the first of those runs.
	Since time.Time `json:"since,omitzero"`
	// Proofs are the latest commits on which the test both failed so and passed.
	// A run's ID stands in for a commit that is unknown.
	Proofs []string `json:"proofs,omitempty"`
}

// Sighting names a run.
type Sighting struct {
	Run    string    `json:"run"`
	Time   time.Time `json:"time,omitzero"`
	Commit string    `json:"commit,omitempty"`
	Branch string    `json:"branch,omitempty"`
	URL    string    `json:"url,omitempty"`
}

// Decision is a person's answer to a proposal. Its zero value is no answer yet.
type Decision struct {
	// State is [Approved] or [Rejected].
	State State  `json:"state"`
	By    string `json:"by"`
	// At is when the person answered. Zero means now.
	At  time.Time `json:"at"`
	Why string    `json:"why,omitempty"`
	// Digest is that of the proposal as the person saw it.
	Digest string `json:"digest"`
}

// Limits on the text of a proposal and of a decision. More is cut off.
const (
	maxName      = 200
	maxSentence  = 1000
	maxSentences = 20
)

// Validate reports why a queue would refuse p.
func (p Proposal) Validate() error {
	switch p.Kind {
	case KindQuarantine, KindRelease:
		switch {
		case p.Name == "" || p.Signature == "" && len(p.Signatures) == 0:
			return fmt.Errorf("a %s needs a test's name and the signature of its failure", p.Kind)
		case p.Change != nil:
			return fmt.Errorf("a %s changes no file", p.Kind)
		case p.Kind == KindRelease && p.Releases == "":
			return errors.New("a release needs the digest of its quarantines")
		}
		return symptom.CheckPattern(p.Pattern)
	case KindRepair, KindBaseline:
		if p.Change == nil {
			return fmt.Errorf("a %s needs a change", p.Kind)
		}
		return p.Change.validate()
	}
	return fmt.Errorf("unknown kind of proposal %q", p.Kind)
}

// draft returns p with nothing that only the queue may set, and within the limits.
func (p Proposal) draft() Proposal {
	d := Proposal{
		ID: p.id(), Project: p.Project, Kind: p.Kind, Test: p.Test, Signature: p.Signature,
		Owner: text.Line(p.Owner, maxName), Change: p.Change,
		Message: text.Head(text.Clean(p.Message), maxSentence), Evidence: []string{}, Record: p.Record, LastSeen: p.LastSeen,
	}
	for _, sentence := range p.Evidence[:min(len(p.Evidence), maxSentences)] {
		d.Evidence = append(d.Evidence, text.Line(sentence, maxSentence))
	}
	// What a quarantine or a release does is not the router's to describe.
	switch p.Kind {
	case KindQuarantine:
		d.Pattern, d.Days, d.Amends = p.Pattern, min(max(p.Days, 0), MaxDays), p.Amends
		d.Summary = fmt.Sprintf("Stop this one failure from blocking for %s.", text.Count(d.Days, "day"))
		if d.Days == 0 {
			d.QuietDays = min(cmp.Or(max(p.QuietDays, 0), DefaultQuietDays), MaxQuietDays)
			d.Summary = fmt.Sprintf("Stop this one failure from blocking, until it has been quiet for %d days "+
				"and for a year at most.", d.QuietDays)
		}
	case KindRelease:
		d.Releases, d.Signatures = p.Releases, p.Signatures
		d.Summary = "End the test's quarantines, so that its failures block again."
	default:
		d.Summary = text.Line(cmp.Or(p.Summary, "Change "+p.Change.Path+"."), maxSentence)
	}
	return d
}

const idLength = 12

func (p Proposal) id() string {
	parts := []string{p.Project, string(p.Kind), p.Suite, p.Name, p.Variant, p.Signature}
	if p.Change != nil {
		parts = append(parts, p.Change.Path)
	}
	return record.Digest(parts...)[:idLength]
}

func (p Proposal) digest() string {
	return record.Digest(p.Project, string(p.Kind), p.Suite, p.Name, p.Variant, p.Signature,
		p.Owner, strconv.Itoa(p.Revision), p.effect())
}

// effect is equal for two proposals with one ID that would do the same.
func (p Proposal) effect() string {
	c := cmp.Or(p.Change, &Change{})
	parts := []string{strconv.Itoa(p.Days), p.Releases, c.Path, c.Before, c.Diff, string(c.Content)}
	if !p.Pattern.IsZero() || p.QuietDays > 0 {
		parts = append(parts, jsonText(p.Pattern), strconv.Itoa(p.QuietDays))
	}
	return record.Digest(parts...)
}

// inForce reports whether a named person approved the content that p has now.
func (p Proposal) inForce() bool {
	d := p.Decision
	return p.State == Approved && d.State == Approved && d.By != "" && d.Digest == p.digest()
}

// overdue reports whether p is open, though its time is up.
func (p Proposal) overdue(now time.Time) bool {
	return (p.State == Pending || p.State == Approved) && !p.Expires.IsZero() && !now.Before(p.Expires)
}

// Covers returns, in lines for a person, what a quarantine's pattern covers. It is empty if p has none.
func (p Proposal) Covers() string { return symptom.DescribePattern(p.Pattern) }

// LapsesSoon reports whether p has a quarantine in force with no more than a week left at the given time.
func (p Proposal) LapsesSoon(at time.Time) bool {
	q, approved := p.Quarantine()
	return approved && q.Live(at) && q.LapsesSoon(at)
}
