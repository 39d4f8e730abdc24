package upkeep

import (
	"cmp"
	"strings"

	"github.com/flakewarden/flakewarden"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/history"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/route"
)

// adopt gives the project to those of the records that have none.
func adopt(records []evidence.Record, project string) error {
	ids, err := route.Move(records, project)
	if err != nil {
		return err
	}
	for i := range records {
		r := &records[i]
		kind, rest, _ := strings.Cut(r.Key, "/")
		if !strings.HasPrefix(rest, "/") {
			continue
		}
		r.Key = kind + "/" + record.Key(project) + rest[1:]
		switch kind {
		case record.Assessment:
			err = edit(r, func(a *flakewarden.Assessment) { adoptAssessment(a, project, ids) })
		case record.Flake:
			err = edit(r, func(f *history.Flake) { f.Project = project })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func adoptAssessment(a *flakewarden.Assessment, project string, ids map[string]string) {
	a.Project = project
	for i := range a.Verdicts {
		v := &a.Verdicts[i]
		v.Quarantine = cmp.Or(ids[v.Quarantine], v.Quarantine)
		for j, id := range v.Proposals {
			v.Proposals[j] = cmp.Or(ids[id], id)
		}
	}
}
