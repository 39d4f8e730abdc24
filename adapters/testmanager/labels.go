package testmanager

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/uipathapi"
)

const (
	labelPrefix     = "flakewarden-"
	quarantineLabel = labelPrefix + "quarantined"

	logObject  = "testCaseLog"
	caseObject = "testCase"
)

// LabelQuarantines puts the label flakewarden-quarantined on each test case that has
// an approved quarantine, and takes it off once that has ended. The label is for
// people: the test keeps running, and only the approved failure stops blocking.
func (p *Project) LabelQuarantines(ctx context.Context) (done Published, err error) {
	s, err := p.begin(ctx)
	if err != nil {
		return done, err
	}
	live, err := p.engine.Queue().Quarantined(ctx, []string{p.config.Project})
	if err != nil {
		return done, err
	}
	labels := map[string]string{}
	for _, quarantine := range live {
		known, _, err := record.Get[seen](ctx, s.engine.Store(), s.key("execution", quarantine.LastSeen.Run))
		if err != nil {
			return done, err
		}
		if f, ours := known.Failures[testKey(quarantine.Test)]; ours {
			labels[f.TestCase] = quarantineLabel
		}
	}
	done.Labels, err = s.setLabels(ctx, s.key("quarantine-labels"), caseObject, labels)
	return done, err
}

// written is the labels that flakewarden has put on a set of objects.
type written struct {
	Time time.Time `json:"time"`
	// Objects has the IDs of the objects that have each label.
	Objects map[string][]string `json:"objects"`
}

// setLabels gives each object its wanted label, takes away those that were written
// under key and are no longer wanted, and touches nobody else's. It counts the changes.
func (s *session) setLabels(
	ctx context.Context, key, objectType string, wanted map[string]string,
) (changes int, err error) {
	held, _, err := record.Get[written](ctx, s.engine.Store(), key)
	if err != nil {
		return 0, err
	}
	missing := map[string][]string{}
	for _, id := range slices.Sorted(maps.Keys(wanted)) {
		if label := wanted[id]; !slices.Contains(held.Objects[label], id) {
			missing[label] = append(missing[label], id)
		}
	}
	var errs []error
	change := func(label string, ids []string, add bool) {
		if err := s.changeLabel(ctx, key, objectType, label, ids, add); err != nil {
			errs = append(errs, fmt.Errorf("label %s: %w", label, err))
		} else {
			changes += len(ids)
		}
	}
	for _, label := range slices.Sorted(maps.Keys(missing)) {
		change(label, missing[label], true)
	}
	for _, label := range slices.Sorted(maps.Keys(held.Objects)) {
		for _, id := range held.Objects[label] {
			if wanted[id] != label {
				change(label, []string{id}, false)
			}
		}
	}
	return changes, errors.Join(errs...)
}

func (s *session) changeLabel(ctx context.Context, key, objectType, label string, ids []string, add bool) (err error) {
	body := map[string]any{"projectId": s.projectID, "objectType": objectType, "objectIds": ids, "labels": []string{label}}
	if add {
		body["removeOtherLabels"] = false
		err = s.labeller.Post(ctx, s.path("objectlabels", objectType, "addlabels"), body, nil)
	} else {
		err = s.removeLabel(ctx, objectType, ids[0], label, body)
	}
	if err != nil {
		return err
	}
	return record.Update(ctx, s.engine.Store(), key, func(held *written, _ bool) (bool, error) {
		if held.Objects == nil {
			held.Objects = map[string][]string{}
		}
		held.Time = s.config.Now()
		held.Objects[label] = slices.DeleteFunc(held.Objects[label], func(id string) bool { return slices.Contains(ids, id) })
		if add {
			held.Objects[label] = append(held.Objects[label], ids...)
		}
		return true, nil
	})
}

// removeLabel reads the labels back, since no source confirms the body of this call.
func (s *session) removeLabel(ctx context.Context, objectType, id, label string, body any) error {
	path := s.path("objectlabels", objectType, "removelabels")
	removeErr := s.labeller.Post(ctx, path, body, nil)
	switch still, err := lists(ctx, s.labeller, s.path("objectlabels", objectType, id, "all"), label); {
	case still && removeErr == nil:
		return fmt.Errorf("POST %s left it on %s %s; remove it by hand", path, objectType, id)
	case !still && (err == nil || uipathapi.NotFound(err)):
		return nil
	}
	return removeErr
}
