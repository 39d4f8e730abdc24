package sqlstore

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

const maxKey = 1000

// afterKeys is higher than any byte of a key.
const afterKeys = "\x7f"

func validKey(key string) bool {
	return len(key) <= maxKey && !strings.ContainsFunc(key, func(r rune) bool { return r < ' ' || r > '~' })
}

// Get implements evidence.Records.
func (s *Store) Get(ctx context.Context, key string) (evidence.Record, error) {
	found, err := s.records(ctx, key, key)
	if err != nil {
		return evidence.Record{}, err
	} else if len(found) == 0 {
		return evidence.Record{}, fmt.Errorf("record %s: %w", key, evidence.ErrNotFound)
	}
	return found[0], nil
}

// List implements evidence.Records.
func (s *Store) List(ctx context.Context, prefix string) ([]evidence.Record, error) {
	return s.records(ctx, prefix, prefix+afterKeys)
}

func (s *Store) records(ctx context.Context, from, to string) (found []evidence.Record, err error) {
	if !validKey(from) {
		return nil, ctx.Err()
	}
	err = s.readOnce(ctx, func(t *tx) error {
		found, err = t.records(from, to, "")
		return err
	})
	if err != nil {
		return nil, err
	}
	return found, nil
}

func (t *tx) records(from, to, suffix string) (found []evidence.Record, err error) {
	var r evidence.Record
	query := "SELECT key, version, value FROM flakewarden_records WHERE key BETWEEN $1 AND $2 ORDER BY key" + suffix
	err = t.each(query, []any{from, to}, []any{&r.Key, &r.Version, &r.Value}, func() (err error) {
		r.Value, err = codec.Unseal(r.Value)
		found = append(found, r)
		return err
	})
	return found, err
}

// Put implements evidence.Records.
func (s *Store) Put(ctx context.Context, records ...evidence.Record) error {
	if len(records) == 0 {
		return ctx.Err()
	}
	for _, r := range records {
		if !validKey(r.Key) {
			return fmt.Errorf("record %.80q: a key is printable ASCII of at most %d bytes", r.Key, maxKey)
		}
	}
	// Writers that lock their keys in one order cannot deadlock.
	byKey := func(a, b evidence.Record) int { return strings.Compare(a.Key, b.Key) }
	records = slices.SortedFunc(slices.Values(records), byKey)
	return s.write(ctx, func(t *tx) error { return t.put(records) })
}

func (t *tx) put(records []evidence.Record) error {
	for len(records) > 0 {
		n, err := t.putSome(records)
		if err != nil {
			return err
		}
		records = records[n:]
	}
	return nil
}

func isNew(r evidence.Record) bool { return r.Version == 0 && r.Value != nil }

// putSome writes the first record or, if it is new, a batch of new ones. It returns how many.
func (t *tx) putSome(records []evidence.Record) (int, error) {
	r := records[0]
	var query string
	args := []any{r.Key, r.Version}
	switch {
	case isNew(r):
		n := 1
		for n < min(len(records), batchSize) && isNew(records[n]) {
			n++
		}
		return n, t.putNew(records[:n])
	case r.Value != nil:
		query = "UPDATE flakewarden_records SET version = version + 1, value = $3 " +
			"WHERE key = $1 AND version = $2 RETURNING version"
		args = append(args, codec.Seal(slices.Clip(r.Value)))
	case r.Version != 0:
		query = "DELETE FROM flakewarden_records WHERE key = $1 AND version = $2 RETURNING version"
	default:
		query, args = "SELECT 0 WHERE NOT EXISTS (SELECT 1 FROM flakewarden_records WHERE key = $1)", args[:1]
	}
	current, err := t.row(query, args, new(int64))
	if err == nil && !current {
		err = conflict(r.Key)
	}
	return 1, err
}

func (t *tx) putNew(records []evidence.Record) error {
	var args []any
	values := make([]string, len(records))
	for i, r := range records {
		values[i] = placeholders(len(args), 2)
		args = append(args, r.Key, codec.Seal(slices.Clip(r.Value)))
	}
	var key string
	added := map[string]bool{}
	query := "INSERT INTO flakewarden_records (key, value) VALUES " + strings.Join(values, ",") +
		" ON CONFLICT DO NOTHING RETURNING key"
	if err := t.each(query, args, []any{&key}, func() error {
		added[key] = true
		return nil
	}); err != nil {
		return err
	}
	for _, r := range records {
		if !added[r.Key] {
			return conflict(r.Key)
		}
	}
	return nil
}

func conflict(key string) error { return fmt.Errorf("record %s: %w", key, evidence.ErrConflict) }
