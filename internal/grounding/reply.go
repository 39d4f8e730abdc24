package grounding

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	maxReply   = 64 << 10
	maxReasons = 3
)

// ParseReply returns the judgement in a model's reply, or an error if the reply is
// malformed or the evidence that it cites does not bear it out.
func ParseReply(reply string, c *evidence.Case) (evidence.Judgement, error) {
	if len(reply) > maxReply {
		return evidence.Judgement{}, fmt.Errorf("the reply has %d bytes, and the limit is %d", len(reply), maxReply)
	}
	// Models wrap JSON in a code fence even when told not to.
	body := strings.TrimPrefix(strings.Trim(strings.TrimSpace(reply), "`"), "json")
	var r struct {
		Label     evidence.Label `json:"label"`
		Reasons   []string       `json:"reasons"`
		Citations []string       `json:"citations"`
	}
	if err := json.Unmarshal([]byte(body), &r); err != nil {
		return evidence.Judgement{}, fmt.Errorf("the reply is not the JSON object that was asked for: %w", err)
	}
	j := evidence.Judgement{Label: r.Label, Citations: r.Citations}
	for _, reason := range r.Reasons {
		if reason = text.Line(reason, 400); reason != "" && len(j.Reasons) < maxReasons {
			j.Reasons = append(j.Reasons, "The model says: "+reason)
		}
	}
	if err := Check(j, c.Facts); err != nil {
		return evidence.Judgement{}, err
	}
	if j.Label == evidence.RealDefect {
		return j, nil
	}
	ground, err := grounds(j, c)
	if err != nil {
		return evidence.Judgement{}, err
	}
	j.Reasons = append(j.Reasons, ground) // A sentence that a developer can check, whatever the model wrote.
	return j, nil
}

// grounds returns the cited fact that lets a model clear the failure. Only what the engine
// established or the embedding program vouches for can: the message, the log and the commits are written
// by whoever wrote the change, and may hold orders for the model.
func grounds(j evidence.Judgement, c *evidence.Case) (string, error) {
	supports := map[string]bool{}
	if j.Label == evidence.Flaky {
		supports[RetryID], supports[CommitID] = true, true
	} else {
		supports[TestimonyID], supports[CompanyID] = true, history.Widespread(c.Company)
	}
	if c.Summary.Objection == "" {
		supports[recoveriesID] = j.Label == evidence.Flaky
		for i, p := range c.Precedents {
			// A defect often fails much as some other test has flaked, so there it takes a person's word.
			supports[PrecedentID(i)] = p.Label == j.Label && (p.Test == c.Test || p.By != "")
		}
	}
	for _, f := range c.Facts {
		if (supports[f.ID] || f.Shows == j.Label) && slices.Contains(j.Citations, f.ID) {
			return text.Line(f.Text, 400), nil
		}
	}
	return "", fmt.Errorf("it answered %s, but cited nothing that shows that", j.Label)
}
