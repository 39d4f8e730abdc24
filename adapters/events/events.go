// Package events tells a bot what has happened in a store: new flakes, proposals,
// decisions, trips and coming expiry. A [Feed] gives them from a cursor, and a
// [Webhook] posts them.
//
// Events are read off what the store keeps anyway, and get their places in the feed
// when they are first read. So none is missed, whichever process or release wrote
// it, whatever its clock said, and also if it came in a merge of stores.
package events

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// Type is what happened. More may be added.
type Type string

// The types of event.
const (
	Flake    Type = "flake"    // a test failed in a new way, and got over it
	Proposal Type = "proposal" // a change awaits a person
	Decision Type = "decision" // a person approved, rejected, withdrew, released or applied one; State says which
	Trip     Type = "trip"     // a quarantine ended, since its failure turned steady
	Expiring Type = "expiring" // a quarantine has no more than a week left
	Expired  Type = "expired"  // a quarantine or a proposal lapsed
)

// Event is one thing that happened. Its text is redacted, and untrusted.
type Event struct {
	// ID is the same each time that the event is given out, and in every store that has it.
	ID string `json:"id"`
	// Cursor is its place in this store's feed, from which to read on.
	Cursor string    `json:"cursor"`
	Type   Type      `json:"type"`
	At     time.Time `json:"at"`

	Project string `json:"project,omitempty"`
	evidence.Test
	// Summary says in a sentence what happened.
	Summary string `json:"summary"`

	// Run and Message are a flake's: where it failed, and what it said.
	Run     string `json:"run,omitempty"`
	Message string `json:"message,omitempty"`

	// Proposal is the ID of the proposal or quarantine. A decision on it has to carry Digest.
	Proposal string      `json:"proposal,omitempty"`
	Kind     route.Kind  `json:"kind,omitempty"`
	Digest   string      `json:"digest,omitempty"`
	State    route.State `json:"state,omitempty"`
	By       string      `json:"by,omitempty"`
	Why      string      `json:"why,omitempty"`
	// Expires is when an expiring quarantine lapses.
	Expires time.Time `json:"expires,omitzero"`
}

// happened returns every event that the store shows, in any order and without cursors.
func (f Feed) happened(ctx context.Context) ([]Event, error) {
	flakes, err := record.List[history.Flake](ctx, f.Engine.Store(), record.Key(record.Flake))
	if err != nil {
		return nil, err
	}
	trail, err := f.Engine.Queue().Audit(ctx, nil)
	if err != nil {
		return nil, err
	}
	var all []Event
	projects := append([]string{""}, f.Projects...)
	for _, flake := range flakes {
		all, projects = append(all, ofFlake(flake)), append(projects, flake.Project)
	}
	for _, step := range trail {
		all, projects = append(all, ofStep(step)), append(projects, step.Project)
	}
	slices.Sort(projects)
	for _, project := range slices.Compact(projects) {
		quarantines, err := f.Engine.Quarantines(ctx, project)
		if err != nil {
			return nil, err
		}
		for _, q := range quarantines {
			if now := f.now(); q.LapsesSoon(now) {
				all = append(all, ofExpiring(q, now))
			}
		}
	}
	return all, nil
}

func ofFlake(f history.Flake) Event {
	return Event{
		ID: record.Digest(string(Flake), f.Project, f.Suite, f.Name, f.Variant, f.Way), Type: Flake, At: f.Time,
		Project: f.Project, Test: f.Test, Run: f.Run, Message: f.Message,
		Summary: fmt.Sprintf("%s flaked in a new way.", f.Test),
	}
}

func ofStep(s route.Event) Event {
	at := s.At.UTC().Format(time.RFC3339Nano)
	e := Event{
		ID: record.Digest(s.Proposal, strconv.Itoa(s.Revision), string(s.State), s.By, at), At: s.At,
		Project: s.Project, Test: s.Test,
		Proposal: s.Proposal, Kind: s.Kind, Digest: s.Digest, State: s.State, By: s.By, Why: s.Why,
	}
	switch s.State {
	case route.Pending:
		e.Type, e.Summary = Proposal, fmt.Sprintf("A %s for %s awaits a decision: %s", s.Kind, s.Test, s.Summary)
	case route.Tripped:
		e.Type, e.Summary = Trip, fmt.Sprintf("A quarantine of %s tripped: %s.", s.Test, s.Why)
	case route.Expired:
		e.Type, e.Summary = Expired, fmt.Sprintf("A %s for %s expired: %s.", s.Kind, s.Test, s.Why)
	default:
		e.Type, e.Summary = Decision, fmt.Sprintf("A %s for %s was %s by %s.", s.Kind, s.Test, s.State, s.By)
	}
	return e
}

// ofExpiring gives a quarantine that is renewed another event when its new date draws near.
func ofExpiring(q route.Quarantine, now time.Time) Event {
	day := q.Expires.UTC().Format(time.DateOnly)
	return Event{
		ID: record.Digest(string(Expiring), q.ID(), day), Type: Expiring, At: now.UTC(),
		Project: q.Project, Test: q.Test, Proposal: q.ID(), Kind: route.KindQuarantine, Expires: q.Expires,
		Summary: fmt.Sprintf("A quarantine of %s lapses on %s.", q.Test, day),
	}
}
