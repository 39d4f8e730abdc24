// Package route turns verdicts into actions, and keeps a person in charge of
// every change: it drafts proposals, queues them, and records each decision.
package route

import (
	"time"

	"github.com/flakewarden/flakewarden/evidence"
)

// Kind is what a proposal would change.
type Kind string

// The kinds of proposal.
const (
	KindQuarantine Kind = "quarantine"
	KindRepair     Kind = "repair"
	KindBaseline   Kind = "baseline"
)

// State is where a proposal stands.
type State string

// The states of a proposal.
const (
	Pending  State = "pending"
	Approved State = "approved"
	Rejected State = "rejected"
)

// Proposal is a change that waits for a person.
type Proposal struct {
	ID      string `json:"id"`
	Project string `json:"project,omitempty"`
	Kind    Kind   `json:"kind"`
	State   State  `json:"state"`
	evidence.Test
	Signature string   `json:"signature,omitempty"`
	Evidence  []string `json:"evidence"`
}

// Decision is a person's answer to a proposal. Its zero value is no answer yet.
type Decision struct {
	State State     `json:"state"`
	By    string    `json:"by"`
	At    time.Time `json:"at"`
	Why   string    `json:"why,omitempty"`
	// Digest is that of the proposal as the person saw it.
	Digest string `json:"digest"`
}

// Plan is what a router wants done about a verdict.
type Plan struct {
	Action    evidence.Action
	Proposals []Proposal
}
