package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// How long a quarantine lasts.
const (
	// DefaultQuietDays is how long one that renews outlasts its approval, or its failure's latest recovery.
	DefaultQuietDays = 90
	// MaxQuietDays is that for a rare failure, which has come back after a quarantine of it lapsed.
	MaxQuietDays = 365
	// MaxDays is the longest fixed term.
	MaxDays = 30
)

const (
	// longestTerm is how long an approval can be renewed.
	longestTerm = 365 * day
	// askAgain is how long before that ends a recovery puts it to a person again.
	askAgain = 30 * day
	// notice is how long before a quarantine lapses people are told.
	notice = 7 * day
)

const day = 24 * time.Hour

// clockSkew is how far the approver's clock may be ahead of a runner's.
const clockSkew = time.Hour

// Quarantine is a person's word that one failure of one test is flaky. It
// comes from an approved proposal, or from a file that is reviewed as code.
type Quarantine struct {
	Project string `json:"project,omitempty"`
	evidence.Test
	Signature string `json:"signature"`
	// Pattern is what it covers. If there is none, the engine takes that of the failure that
	// LastSeen or Signature names and, where history has neither, goes by the signature.
	Pattern evidence.Pattern `json:"pattern,omitzero"`
	// Message is the start of what the test said, for people to know the failure by.
	Message string `json:"message,omitempty"`
	Owner   string `json:"owner,omitempty"`

	ApprovedBy string    `json:"approved_by"`
	ApprovedAt time.Time `json:"approved_at"`
	Why        string    `json:"why,omitempty"`
	Expires    time.Time `json:"expires"`
	// QuietDays is zero for a fixed term. Otherwise each recovery of the failure moves
	// Expires to that many days after it, up to a year from the approval.
	QuietDays int `json:"quiet_days,omitempty"`
	// Deleted is when the entry was taken out of the file, if it was. That ends the queue's copy too.
	Deleted time.Time `json:"deleted,omitzero"`

	// FlakeRate is the share of runs that had the failure when it was approved.
	FlakeRate float64 `json:"flake_rate"`
	// LastSeen is the latest run that the approver knew of. Without it, every run
	// counts toward tripping the quarantine.
	LastSeen Sighting `json:"last_seen,omitzero"`
}

// ID returns the ID of the proposal to quarantine this failure.
func (q Quarantine) ID() string {
	return Proposal{Project: q.Project, Kind: KindQuarantine, Test: q.Test, Signature: q.Signature}.id()
}

// Validate reports why q could never be in force.
func (q Quarantine) Validate() error {
	switch {
	case q.Name == "":
		return errors.New("it names no test, and a whole suite cannot be quarantined")
	case q.Signature == "":
		return errors.New("it has no signature, which names its failure; take it from 'triage --format json'")
	case strings.TrimSpace(q.ApprovedBy) == "":
		return errors.New("it does not say who approved it")
	case q.ApprovedAt.IsZero() || !q.Expires.After(q.ApprovedAt):
		return errors.New("it needs the time of its approval, and an expiry after that")
	case q.QuietDays < 0 || q.QuietDays > MaxQuietDays:
		return fmt.Errorf("its quiet days are not between 1 and %d", MaxQuietDays)
	case !q.Renews() && q.Expires.Sub(q.ApprovedAt) > MaxDays*day:
		return fmt.Errorf("it expires more than %d days after its approval", MaxDays)
	case q.Expires.Sub(q.ApprovedAt) > longestTerm:
		return errors.New("it expires more than a year after its approval")
	case !(q.FlakeRate >= 0 && q.FlakeRate <= 1):
		return errors.New("its flake rate is not between 0 and 1")
	}
	return symptom.CheckPattern(q.Pattern)
}

// Live reports whether q is valid and in force at the given time. An approval
// that is dated in the future is not, or it could outlast its term.
func (q Quarantine) Live(at time.Time) bool {
	return q.Validate() == nil && q.Deleted.IsZero() && at.Before(q.Expires) && !q.ApprovedAt.After(at.Add(clockSkew))
}

// Renews reports whether recoveries prolong q.
func (q Quarantine) Renews() bool { return q.QuietDays > 0 }

// Ends returns the latest time to which q can be renewed.
func (q Quarantine) Ends() time.Time {
	if !q.Renews() {
		return q.Expires
	}
	return q.ApprovedAt.Add(longestTerm)
}

// LapsesSoon reports whether q has no more than a week left at the given time.
func (q Quarantine) LapsesSoon(at time.Time) bool { return q.Expires.Sub(at) <= notice }

// DueForReview reports whether q has renewed for so long that a person should be asked again.
func (q Quarantine) DueForReview(at time.Time) bool {
	return q.Renews() && q.Ends().Sub(at) <= askAgain
}

// Renewed returns q as a recovery of its failure at the given time leaves it.
func (q Quarantine) Renewed(at time.Time) Quarantine {
	if until := earlier(at.Add(time.Duration(q.QuietDays)*day), q.Ends()); until.After(q.Expires) {
		q.Expires = until.UTC()
	}
	return q
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}

// sameApproval reports whether two copies are of one approval. A file keeps whole seconds.
func sameApproval(a, b time.Time) bool { return a.Truncate(time.Second).Equal(b.Truncate(time.Second)) }

// Proposal returns a draft of q on the same terms, to approve it anew.
func (q Quarantine) Proposal() Proposal {
	p := Proposal{
		ID: q.ID(), Project: q.Project, Kind: KindQuarantine, Test: q.Test, Signature: q.Signature, Pattern: q.Pattern,
		QuietDays: q.QuietDays, Owner: q.Owner, Message: q.Message,
		Record: TrackRecord{FlakeRate: q.FlakeRate}, LastSeen: q.LastSeen,
	}
	if !q.Renews() {
		p.Days = int((q.Expires.Sub(q.ApprovedAt) + day - 1) / day)
	}
	return p
}

// Quarantine returns the quarantine that p puts in force: its own if it is an
// approved one, or else the earlier one that it holds.
func (p Proposal) Quarantine() (Quarantine, bool) {
	switch {
	case p.Kind != KindQuarantine:
		return Quarantine{}, false
	case !p.inForce():
		return *cmp.Or(p.Held, &Quarantine{}), p.Held != nil
	}
	q := Quarantine{
		Project: p.Project, Test: p.Test, Signature: p.Signature, Pattern: p.Pattern, Message: p.Message, Owner: p.Owner,
		ApprovedBy: p.Decision.By, ApprovedAt: p.Decision.At, Why: reason(p.Decision.Why), Expires: p.Expires,
		QuietDays: p.QuietDays, FlakeRate: p.Record.FlakeRate, LastSeen: p.LastSeen,
	}
	if q.Renews() {
		q.ApprovedAt = p.answered() // Its year counts from then.
	}
	return q, true
}

// asApproved returns p or, if a later revision is not approved, the approval that it holds.
func (p Proposal) asApproved() Proposal {
	if p.inForce() || p.Held == nil {
		return p
	}
	q, held := *p.Held, p.Held.Proposal().draft()
	held.State, held.Filed, held.Record.Since, held.Held = Approved, p.Filed, p.Record.Since, p.Held
	held.Decision = Decision{State: Approved, By: q.ApprovedBy, At: q.ApprovedAt, Why: q.Why}
	held.Expires = q.Expires
	return held
}

// Lapsed returns the quarantines that were approved and whose time ran out, in the given projects or, for nil, in all.
func (q *Queue) Lapsed(ctx context.Context, projects []string) ([]Quarantine, error) {
	expired, err := q.List(ctx, Filter{Projects: projects, Kinds: []Kind{KindQuarantine}, States: []State{Expired}})
	var lapsed []Quarantine
	for _, p := range expired {
		if p.State = Approved; p.inForce() {
			quarantine, _ := p.Quarantine()
			lapsed = append(lapsed, quarantine)
		}
	}
	return lapsed, err
}

// Now returns the time by the queue's clock.
func (q *Queue) Now() time.Time { return q.now() }

// HasQuarantines reports whether the project may have an approved quarantine, by one small read.
func (q *Queue) HasQuarantines(ctx context.Context, project string) (bool, error) {
	markers, err := listIn[marker](ctx, q.records, markerKind, []string{project})
	now := q.now()
	return slices.ContainsFunc(markers, func(m marker) bool { return now.Before(m.Expires) }), err
}

// Quarantined returns the approved quarantines that have not expired, in the
// given projects or, for nil, in all. Unlike [Queue.List], it reads no others, and
// gives the approved revision where there is a later one.
func (q *Queue) Quarantined(ctx context.Context, projects []string) ([]Proposal, error) {
	markers, err := listIn[marker](ctx, q.records, markerKind, projects)
	if err != nil {
		return nil, err
	}
	var live []Proposal
	now := q.now()
	for _, m := range markers {
		if !now.Before(m.Expires) {
			continue
		}
		p, _, err := record.Get[Proposal](ctx, q.records, proposalKey(m.Project, m.ID))
		if err != nil {
			return nil, err
		}
		quarantine, _ := p.Quarantine()
		if current, approved := markerOf(p); approved && quarantine.Live(now) && m.key() == current.key() {
			live = append(live, p.asApproved())
		}
	}
	return live, nil
}
