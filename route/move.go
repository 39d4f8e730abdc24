package route

import (
	"cmp"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
)

// Move rewrites, in place, those of the records that are a queue's and have no
// project, so that they belong to the one given. It is how a repository's own
// store joins a shared one. Approvals stay in force, and the audit trail keeps
// the digests that people saw. It returns the proposals' new IDs by their old.
func Move(records []evidence.Record, project string) (ids map[string]string, err error) {
	ids = map[string]string{}
	if err := rewrite(records, record.Proposal, func(p *Proposal) string {
		oldID, oldDigest := p.ID, p.digest()
		p.Project = project
		p.ID, p.Digest = p.id(), p.digest()
		if p.Decision.Digest == oldDigest {
			p.Decision.Digest = p.Digest
		}
		if p.Held != nil {
			p.Held.Project = project
		}
		ids[oldID] = p.ID
		return proposalKey(project, p.ID)
	}); err != nil {
		return nil, err
	}
	if err := rewrite(records, auditKind, func(e *Event) string {
		e.Project, e.Proposal = project, cmp.Or(ids[e.Proposal], e.Proposal)
		return e.key()
	}); err != nil {
		return nil, err
	}
	return ids, rewrite(records, markerKind, func(m *marker) string {
		m.Project, m.ID = project, cmp.Or(ids[m.ID], m.ID)
		return m.key()
	})
}

// rewrite lets change alter each record of the kind that has no project, and give its new key.
func rewrite[T any](records []evidence.Record, kind string, change func(*T) (key string)) error {
	for i, r := range records {
		if !strings.HasPrefix(r.Key, record.Key(kind, "")) {
			continue
		}
		value, err := record.Decode[T](r)
		if err != nil {
			return err
		}
		key := change(&value)
		if records[i], err = record.Encode(key, 0, value); err != nil {
			return err
		}
	}
	return nil
}
