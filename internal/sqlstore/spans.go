package sqlstore

import (
	"math"

	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// span is a row of the spans table. The times of its runs lie between oldest and newest.
type span struct {
	codec.Span
	number, oldest, newest int64
}

// spans returns those of the project that the rest of the query selects, whose arguments start at $2.
func (t *tx) spans(p project, rest string, args ...any) ([]span, error) {
	var found []span
	var s span
	var sealed []byte
	query := "SELECT number, oldest, newest, data FROM flakewarden_spans WHERE project = $1 " + rest
	columns := []any{&s.number, &s.oldest, &s.newest, &sealed}
	err := t.each(query, append([]any{p.id}, args...), columns, func() (err error) {
		s.Span, err = codec.UnpackSpan(sealed)
		found = append(found, s)
		return err
	})
	return found, err
}

// spanFor returns the span that has the run or, for a new run, one with room for it.
func (t *tx) spanFor(p project, row runRow) (span, error) {
	if row.id != 0 {
		found, err := t.spans(p, "AND number = $2", row.span)
		if err != nil {
			return span{}, err
		} else if len(found) == 0 {
			return span{}, codec.ErrDamaged
		}
		return found[0], nil
	}
	next := span{oldest: math.MaxInt64, newest: math.MinInt64}
	last, err := t.spans(p, "ORDER BY number DESC LIMIT 1")
	if err != nil || len(last) == 0 {
		return next, err
	} else if len(last[0].Runs) < codec.SpanSize {
		return last[0], nil
	}
	next.number = last[0].number + 1
	return next, nil
}

func (t *tx) saveSpan(p project, s span) error {
	if len(s.Runs) == 0 {
		return t.exec("DELETE FROM flakewarden_spans WHERE project = $1 AND number = $2", p.id, s.number)
	}
	return t.exec(`INSERT INTO flakewarden_spans (project, number, oldest, newest, data) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (project, number) DO UPDATE SET oldest = excluded.oldest, newest = excluded.newest, data = excluded.data`,
		p.id, s.number, s.oldest, s.newest, s.Pack())
}
