package classifier

import (
	"context"

	"github.com/flakewarden/flakewarden/evidence"
)

// A Link is one classifier of a [Chain]. Any flakewarden.Classifier is one.
type Link interface {
	Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error)
}

// Func makes a classifier of a function.
type Func func(ctx context.Context, c *evidence.Case) (evidence.Judgement, error)

// Classify implements flakewarden.Classifier.
func (f Func) Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	return f(ctx, c)
}

// Chain is a classifier that asks its links in turn, until one gives a label. [Offline] passes
// a case on if none of its rules applies, and its doubt stands if no later link has a label.
//
// An error ends the chain, since the link that failed might have found a defect.
type Chain []Link

// Classify implements flakewarden.Classifier. If every link abstains, so does the chain.
func (chain Chain) Classify(ctx context.Context, c *evidence.Case) (evidence.Judgement, error) {
	j, _, err := chain.ask(ctx, c)
	return j, err
}

// ask also reports whether the judgement is more than doubt.
func (chain Chain) ask(ctx context.Context, c *evidence.Case) (last evidence.Judgement, settled bool, err error) {
	for _, link := range chain {
		var j evidence.Judgement
		switch link := link.(type) {
		case Offline:
			j, settled = link.ask(c)
		case Chain:
			j, settled, err = link.ask(ctx, c)
		default:
			j, err = link.Classify(ctx, c)
			settled = j.Label != ""
		}
		if err != nil || settled {
			return j, settled, err
		}
		if j.Label != "" {
			last = j
		}
	}
	return last, false, nil
}
