package route

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// Plan is what a router wants done about a verdict.
type Plan struct {
	// Action asks for one. The engine grants only what fits the verdict, and chooses if it is empty.
	Action    evidence.Action
	Proposals []Proposal
}

// ErrInvalidPlan means that a router asked for what no engine knows or grants.
var ErrInvalidPlan = errors.New("invalid plan")

// Validate reports an action or a kind of proposal that a router cannot ask for.
func (p Plan) Validate() error {
	actions := []evidence.Action{"", evidence.Escalate, evidence.Retry, evidence.Review, evidence.NoAction}
	if !slices.Contains(actions, p.Action) {
		return fmt.Errorf("%w: %q is not an action; use escalate, retry, review or none, or leave it empty",
			ErrInvalidPlan, p.Action)
	}
	for _, proposal := range p.Proposals {
		if !slices.Contains([]Kind{KindQuarantine, KindRepair, KindBaseline}, proposal.Kind) {
			return fmt.Errorf("%w: a router cannot propose %q; set Kind to quarantine, repair or baseline",
				ErrInvalidPlan, proposal.Kind)
		}
	}
	return nil
}

// A Drafter drafts repairs and baselines.
type Drafter interface {
	// Draft returns proposals with Kind, Change, Summary and Evidence set, or none
	// if it has nothing to offer. It changes no file. The same failure should give
	// the same change, since a different one needs a new approval. It may be called
	// from several goroutines.
	Draft(ctx context.Context, c *evidence.Case, v evidence.Verdict) ([]Proposal, error)
}

// Policy is the default router: it proposes to quarantine a failure that is flaky or has recovered,
// and asks its drafters for repairs. It leaves the action to the engine. Its zero value is ready to use.
type Policy struct {
	// Drafters are asked about real defects and flaky failures. One that fails is passed over.
	Drafters []Drafter
	// Owner, if set, returns who should fix the test, or "" if that is unknown.
	Owner func(ctx context.Context, c *evidence.Case) string
	// Days is a fixed term for the proposed quarantines, of at most [MaxDays]. With zero they renew.
	Days int
	// Logger, if set, is told of drafters' errors.
	Logger *slog.Logger
}

// Route implements flakewarden.Router.
func (p Policy) Route(ctx context.Context, c *evidence.Case, v evidence.Verdict) (Plan, error) {
	var plan Plan
	if c.Run.Untrusted { // The engine would queue nothing.
		return plan, ctx.Err()
	}
	if v.Label == evidence.Flaky && v.Quarantine == "" {
		plan.Proposals = p.quarantines(c, v.Reasons)
	}
	if v.Label != evidence.Environment {
		plan.Proposals = append(plan.Proposals, p.drafts(ctx, c, v)...)
	}
	p.assign(ctx, c, plan.Proposals)
	return plan, ctx.Err()
}

// RouteRecovery implements flakewarden.RecoveryRouter.
func (p Policy) RouteRecovery(ctx context.Context, c *evidence.Case) ([]Proposal, error) {
	proposals := p.quarantines(c, nil)
	p.assign(ctx, c, proposals)
	return proposals, ctx.Err()
}

// assign gives the test's owner to the proposals that have none.
func (p Policy) assign(ctx context.Context, c *evidence.Case, proposals []Proposal) {
	if p.Owner == nil || len(proposals) == 0 {
		return
	}
	owner := p.Owner(ctx, c)
	for i := range proposals {
		proposals[i].Owner = cmp.Or(proposals[i].Owner, owner)
	}
}

// quarantines proposes one for each way in which the test failed.
func (p Policy) quarantines(c *evidence.Case, reasons []string) []Proposal {
	var proposals []Proposal
	for _, failure := range c.Failures() {
		draft := Proposal{
			Project: c.Run.Project, Kind: KindQuarantine, Test: c.Test, Signature: failure.Signature.Exact,
			Days: p.Days, Evidence: reasons,
		}
		proposed := func(q Proposal) bool { return q.Signature == draft.Signature }
		if draft.Validate() == nil && !slices.ContainsFunc(proposals, proposed) {
			proposals = append(proposals, draft)
		}
	}
	return proposals
}

func (p Policy) drafts(ctx context.Context, c *evidence.Case, v evidence.Verdict) []Proposal {
	var proposals []Proposal
	for _, drafter := range p.Drafters {
		drafts, err := drafter.Draft(ctx, c, v)
		if err == nil {
			proposals = append(proposals, drafts...)
		} else if p.Logger != nil {
			p.Logger.WarnContext(ctx, "no repair was drafted", "test", c.Test.String(), "error", err)
		}
	}
	return proposals
}
