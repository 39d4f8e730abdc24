package route

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// How long a quarantine lasts.
const (
	DefaultDays = 14
	MaxDays     = 30
)

const day = 24 * time.Hour

// clockSkew is how far the approver's clock may be ahead of a runner's.
const clockSkew = time.Hour

// Quarantine is a person's word that one exact failure of one test is flaky. It
// comes from an approved proposal, or from a file that is reviewed as code.
type Quarantine struct {
	Project string `json:"project,omitempty"`
	evidence.Test
	Signature string `json:"signature"`
	// Message is the start of what the test said, for people to know the failure by.
	Message string `json:"message,omitempty"`
	Owner   string `json:"owner,omitempty"`

	ApprovedBy string    `json:"approved_by"`
	ApprovedAt time.Time `json:"approved_at"`
	Why        string    `json:"why,omitempty"`
	Expires    time.Time `json:"expires"`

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
		return errors.New("it has no signature, and a quarantine covers one failure, not a test")
	case strings.TrimSpace(q.ApprovedBy) == "":
		return errors.New("it does not say who approved it")
	case q.ApprovedAt.IsZero() || !q.Expires.After(q.ApprovedAt):
		return errors.New("it needs the time of its approval, and an expiry after that")
	case q.Expires.Sub(q.ApprovedAt) > MaxDays*day:
		return fmt.Errorf("it expires more than %d days after its approval", MaxDays)
	case !(q.FlakeRate >= 0 && q.FlakeRate <= 1):
		return errors.New("its flake rate is not between 0 and 1")
	}
	return nil
}

// Live reports whether q is valid and in force at the given time. An approval
// that is dated in the future is not, or it could outlast [MaxDays].
func (q Quarantine) Live(at time.Time) bool {
	return q.Validate() == nil && at.Before(q.Expires) && !q.ApprovedAt.After(at.Add(clockSkew))
}

// Quarantine returns the quarantine that p puts in force, if it is an approved one.
func (p Proposal) Quarantine() (Quarantine, bool) {
	if p.Kind != KindQuarantine || !p.inForce() {
		return Quarantine{}, false
	}
	return Quarantine{
		Project: p.Project, Test: p.Test, Signature: p.Signature, Message: p.Message, Owner: p.Owner,
		ApprovedBy: p.Decision.By, ApprovedAt: p.Decision.At, Why: p.Decision.Why, Expires: p.Expires,
		FlakeRate: p.Record.FlakeRate, LastSeen: p.LastSeen,
	}, true
}

// Quarantined returns the approved quarantines that have not expired, in the
// given projects or, for nil, in all. Unlike [Queue.List], it reads no others.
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
		if quarantine, ok := p.Quarantine(); ok && quarantine.Live(now) && m.key() == markerKey(p) {
			live = append(live, p)
		}
	}
	return live, nil
}

// InForce returns the quarantines that hold now. Approved are the queue's own, in
// the given projects or, for nil, in all. Filed are those of the given ones, which
// are kept elsewhere, that are live and that the queue has not ended since.
func (q *Queue) InForce(
	ctx context.Context, projects []string, elsewhere []Quarantine,
) (approved, filed []Quarantine, err error) {
	proposals, err := q.Quarantined(ctx, projects)
	if err != nil {
		return nil, nil, err
	}
	for _, p := range proposals {
		quarantine, _ := p.Quarantine() // Quarantined returns no others.
		approved = append(approved, quarantine)
	}
	for _, quarantine := range elsewhere {
		if !quarantine.Live(q.now()) {
			continue
		}
		revoked, err := q.revoked(ctx, quarantine)
		if err != nil {
			return nil, nil, err
		}
		if !revoked {
			filed = append(filed, quarantine)
		}
	}
	return approved, filed, nil
}

// revoked reports whether the queue has ended a quarantine that is also kept
// elsewhere, as in a file: it was rejected, withdrawn, tripped or released since
// it was approved.
func (q *Queue) revoked(ctx context.Context, quarantine Quarantine) (bool, error) {
	events, err := listEvents(ctx, q.records, quarantine.Project, quarantine.ID())
	if err != nil {
		return false, err
	}
	if quarantine.Project != "" {
		// With no proposal to go by, [Move] leaves events the ID that they had in no project.
		unnamed := Quarantine{Test: quarantine.Test, Signature: quarantine.Signature}
		moved, err := listEvents(ctx, q.records, quarantine.Project, unnamed.ID())
		if err != nil {
			return false, err
		}
		events = append(events, moved...)
	}
	approved := quarantine.ApprovedAt
	for _, e := range events {
		if e.State == Approved && e.At.Truncate(time.Second).Equal(quarantine.ApprovedAt) {
			approved = e.At // A file keeps whole seconds.
		}
	}
	return slices.ContainsFunc(events, func(e Event) bool { return e.ends() && !e.At.Before(approved) }), nil
}
