package storetest

import (
	"bytes"
	"errors"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

func recordRules() []rule {
	return []rule{
		{"a record's version counts its changes", countsVersions},
		{"a stale version is a conflict", refusesStaleVersions},
		{"a batch of records is written wholly or not at all", putsAtomically},
		{"any key and value are kept", keepsAnyRecord},
		{"records are listed by prefix in byte order", listsByPrefix},
	}
}

func (s subject) put(records ...evidence.Record) {
	s.Helper()
	s.must(s.store.Put(s.Context(), records...))
}

func (s subject) get(key string) evidence.Record {
	s.Helper()
	r, err := s.store.Get(s.Context(), key)
	s.must(err)
	return r
}

func (s subject) keys(prefix string) (keys []string) {
	s.Helper()
	records, err := s.store.List(s.Context(), prefix)
	s.must(err)
	for _, r := range records {
		keys = append(keys, r.Key)
	}
	return keys
}

func (s subject) fails(what string, err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Errorf("%s: got the error %v, want one that wraps %q", what, err, want)
	}
}

func keyed(key, value string, version int64) evidence.Record {
	return evidence.Record{Key: key, Value: []byte(value), Version: version}
}

func countsVersions(s subject) {
	s.put()
	s.put(keyed("k", "one", 0))
	s.equal("a new record", keyed("k", "one", 1), s.get("k"))
	s.put(keyed("k", "two", 1))
	s.equal("a changed record", keyed("k", "two", 2), s.get("k"))
	s.put(evidence.Record{Key: "k", Version: 2}, evidence.Record{Key: "never there"})
	_, err := s.store.Get(s.Context(), "k")
	s.fails("Get of a deleted record", err, evidence.ErrNotFound)
	s.put(keyed("k", "three", 0))
	s.equal("a record made again", keyed("k", "three", 1), s.get("k"))
}

func refusesStaleVersions(s subject) {
	s.put(keyed("k", "one", 0))
	s.put(keyed("k", "two", 1))
	for what, r := range map[string]evidence.Record{
		"making a record that exists":     keyed("k", "x", 0),
		"changing an older version":       keyed("k", "x", 1),
		"changing a later version":        keyed("k", "x", 3),
		"changing a missing record":       keyed("other", "x", 1),
		"deleting an older version":       {Key: "k", Version: 1},
		"deleting a record as if missing": {Key: "k"},
		"deleting a missing record":       {Key: "other", Version: 1},
	} {
		s.fails(what, s.store.Put(s.Context(), r), evidence.ErrConflict)
	}
	s.equal("the record", keyed("k", "two", 2), s.get("k"))
}

func putsAtomically(s subject) {
	s.put(keyed("a", "one", 0), keyed("b", "one", 0), keyed("z", "one", 0))
	batch := []evidence.Record{keyed("a", "two", 1), {Key: "b", Version: 1}}
	for _, key := range numbered("new/", 0, 150) {
		batch = append(batch, keyed(key, "one", 0))
	}
	stale := append(batch, keyed("z", "two", 0))
	s.fails("a batch whose last record is stale", s.store.Put(s.Context(), stale...), evidence.ErrConflict)
	s.equal("the keys after a refused batch", []string{"a", "b", "z"}, s.keys(""))
	s.equal("a record of a refused batch", keyed("a", "one", 1), s.get("a"))
	s.put(batch...)
	s.equal("the number of keys after a good batch", 152, len(s.keys("")))
}

func keepsAnyRecord(s subject) {
	for key, value := range map[string][]byte{
		"empty": {}, "binary": {0, 0xff, 0}, ` '"%_\$1?~`: []byte("x"),
		strings.Repeat("k", 1000): bytes.Repeat([]byte{1, 2, 3}, 400_000),
	} {
		mine := bytes.Clone(value)
		s.put(evidence.Record{Key: key, Value: mine})
		clear(mine)
		clear(s.get(key).Value)
		if got := s.get(key).Value; got == nil || !bytes.Equal(value, got) {
			s.Errorf("the value under %.20q came back changed, or shares memory with the caller's", key)
		}
	}
}

func listsByPrefix(s subject) {
	keys := []string{"A/1", "a", "a%", "a/", "a/ ", "a/10", "a/2", "a/B", "a/a", "a/~~", "a0", "a_", "b"}
	for i := range keys {
		s.put(keyed(keys[i*5%len(keys)], "v", 0))
	}
	s.equal("all keys", keys, s.keys(""))
	s.equal("the keys under a/", keys[3:10], s.keys("a/"))
	s.equal("the keys under a%", []string{"a%"}, s.keys("a%"))
	s.equal("the keys under c", []string{}, s.keys("c"))
	listed, err := s.store.List(s.Context(), "b")
	s.must(err)
	s.equal("a listed record", []evidence.Record{keyed("b", "v", 1)}, listed)
}
