package insight

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/record"
	"github.com/flakewarden/flakewarden/internal/sqlstore/codec"
)

// shelf holds the parts of one summary, by name. What is put there is read back at once,
// and reaches the store, all or none of it, with save.
//
// A stored part is a compressed gob, which is read several times faster than the JSON of other records, after
// the version that the head got in the same save. So a reader knows a part that is newer than its head.
type shelf struct {
	records evidence.Records
	prefix  string
	packer  codec.Packer
	// versions are those of the parts that were read, and unsaved has nil for a part to delete.
	versions map[string]int64
	unsaved  map[string][]byte
	// ahead has the parts that readAhead has read.
	ahead map[string]evidence.Record
}

func newShelf(records evidence.Records, project, mainBranch string) *shelf {
	prefix := record.Key(record.Summary, project, mainBranch)
	return &shelf{records: records, prefix: prefix, versions: map[string]int64{}, unsaved: map[string][]byte{}}
}

// errUnusable is about a part that is missing, or is of another format.
var errUnusable = errors.New("a part of the summary is missing or unreadable")

// get fails with [evidence.ErrConflict] if someone else has saved the part since the head was read.
func (s *shelf) get(ctx context.Context, name string, into any) (err error) {
	data, unsaved := s.unsaved[name]
	if !unsaved {
		if data, err = s.load(ctx, name); err != nil {
			return err
		}
	}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(into); err != nil {
		return fmt.Errorf("%w: %s: %w", errUnusable, name, err)
	}
	return nil
}

func (s *shelf) load(ctx context.Context, name string) ([]byte, error) {
	r, err := s.stored(ctx, name)
	if err != nil {
		return nil, err
	}
	saved, n := binary.Varint(r.Value)
	if headVersion, hasHead := s.versions[headPart]; hasHead && name != headPart {
		isNewer := saved > headVersion
		if r.Value == nil {
			head, err := s.stored(ctx, headPart)
			if err != nil {
				return nil, err
			}
			isNewer = head.Version != headVersion
		}
		if isNewer {
			return nil, fmt.Errorf("the summary: %w", evidence.ErrConflict)
		}
	}
	data, err := s.packer.Expand(r.Value[max(n, 0):])
	if err != nil {
		return nil, fmt.Errorf("%w: %s: %w", errUnusable, name, err)
	}
	return data, nil
}

// readAhead reads in one query the parts whose names start so, for a caller that is about to get most of them.
func (s *shelf) readAhead(ctx context.Context, start string) error {
	all, err := s.records.List(ctx, s.prefix+start)
	s.ahead = map[string]evidence.Record{}
	for _, r := range all {
		s.ahead[r.Key[len(s.prefix):]] = r
	}
	return err
}

// stored returns an empty record for a part that the store lacks.
func (s *shelf) stored(ctx context.Context, name string) (r evidence.Record, err error) {
	r, isRead := s.ahead[name]
	if !isRead {
		r, err = s.records.Get(ctx, s.prefix+name)
	}
	if errors.Is(err, evidence.ErrNotFound) {
		r, err = evidence.Record{}, nil
	}
	if _, known := s.versions[name]; !known && err == nil {
		s.versions[name] = r.Version
	}
	return r, err
}

func (s *shelf) put(name string, value any) { s.putEncoded(name, encode(value)) }

func (s *shelf) putEncoded(name string, data []byte) { s.unsaved[name] = data }

func encode(value any) []byte {
	var data bytes.Buffer
	_ = gob.NewEncoder(&data).Encode(value) // It fails only by a part's type, which any test would show.
	return data.Bytes()
}

// clear removes every part.
func (s *shelf) clear(ctx context.Context) error {
	all, err := s.records.List(ctx, s.prefix)
	clear(s.unsaved)
	for _, r := range all {
		name := r.Key[len(s.prefix):]
		s.unsaved[name] = nil
		if _, known := s.versions[name]; !known {
			s.versions[name] = r.Version
		}
	}
	return err
}

// save fails with [evidence.ErrConflict] if someone else has saved since the first read.
func (s *shelf) save(ctx context.Context) error {
	var batch []evidence.Record
	for name, data := range s.unsaved {
		if _, known := s.versions[name]; !known {
			if _, err := s.stored(ctx, name); err != nil {
				return err
			}
		}
		pack := s.packer.Compress
		if strings.HasPrefix(name, searchParts) { // Expanding them would be half of a search.
			pack = codec.Plain
		}
		if data != nil {
			data = append(binary.AppendVarint(nil, s.versions[headPart]+1), pack(data)...)
		}
		batch = append(batch, evidence.Record{Key: s.prefix + name, Value: data, Version: s.versions[name]})
	}
	return s.records.Put(ctx, batch...)
}
