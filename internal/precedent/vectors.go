package precedent

import (
	"context"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/evidence/retrieval"
	"github.com/flakewarden/flakewarden/internal/record"
)

const (
	// textsPerCall is within what providers take in one request.
	textsPerCall = 64
	// sameModel is how alike two vectors of one text are, though a server's arithmetic varies.
	sameModel = 0.999
)

// vectors has each precedent's text embedded once. It is safe for concurrent use.
type vectors struct {
	embed retrieval.BatchEmbedder
	// store keeps an outside embedder's vectors under its name. It is nil for the local one, which is quicker.
	store evidence.Records
	name  string

	mu sync.Mutex
	// known has the vectors by project and then by key, and unsaved those that the store lacks, by key.
	known   map[string]map[string][]float32
	unsaved map[string][]float32
}

// storedVector is the record of one vector. Its time lets it be pruned.
type storedVector struct {
	Time time.Time `json:"time"`
	// Values are little-endian, four bytes each.
	Values []byte `json:"values"`
}

func (v *vectors) key(project, text string) string {
	return record.Key(record.Vector, project, v.name, record.Digest(text))
}

// of returns the vectors of all the project's texts. What it fetched before an error is not fetched again.
func (v *vectors) of(ctx context.Context, project string, texts []string) ([][]float32, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.known[project] == nil {
		stored, err := v.load(ctx, project, texts)
		if err != nil {
			return nil, err
		}
		v.known[project] = stored
	}
	known := v.known[project]
	isKnown := func(text string) bool { return known[v.key(project, text)] != nil }
	for batch := range slices.Chunk(slices.DeleteFunc(slices.Clone(texts), isKnown), textsPerCall) {
		fetched, err := v.fetch(ctx, batch)
		if err != nil {
			return nil, err
		}
		for i, text := range batch {
			known[v.key(project, text)] = fetched[i]
			if v.store != nil {
				v.unsaved[v.key(project, text)] = fetched[i]
			}
		}
	}
	all, inUse := make([][]float32, len(texts)), map[string][]float32{}
	for i, text := range texts {
		key := v.key(project, text)
		all[i], inUse[key] = known[key], known[key]
	}
	v.known[project] = inUse
	return all, nil
}

// load returns the stored vectors, by key. A name does not pin a model down, so it
// embeds one of the texts again, and trusts the vectors only if that comes out the same.
func (v *vectors) load(ctx context.Context, project string, texts []string) (map[string][]float32, error) {
	stored := map[string][]float32{}
	if v.store == nil {
		return stored, nil
	}
	records, err := v.store.List(ctx, record.Key(record.Vector, project, v.name))
	if err != nil {
		return nil, err
	}
	for _, r := range records {
		if s, err := record.Decode[storedVector](r); err == nil && len(s.Values) > 0 { // Any other is fetched again.
			stored[r.Key] = make([]float32, len(s.Values)/4)
			_, _ = binary.Decode(s.Values, binary.LittleEndian, stored[r.Key]) // The lengths fit.
		}
	}
	at := slices.IndexFunc(texts, func(text string) bool { return stored[v.key(project, text)] != nil })
	if at < 0 {
		return map[string][]float32{}, nil
	}
	fresh, err := v.fetch(ctx, texts[at:at+1])
	if err != nil {
		return nil, err
	}
	changed := cosine(fresh[0], stored[v.key(project, texts[at])]) < sameModel
	for key, vector := range stored {
		if changed || len(vector) != len(fresh[0]) {
			delete(stored, key)
			v.unsaved[key] = nil // If it is not fetched anew, it must not stay among the new model's.
		}
	}
	return stored, nil
}

// fetch returns vectors of length one, since chromem-go compares by dot product.
func (v *vectors) fetch(ctx context.Context, texts []string) ([][]float32, error) {
	fetched, err := v.embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if len(fetched) != len(texts) {
		return nil, fmt.Errorf("the embedder returned %d vectors for %d texts", len(fetched), len(texts))
	}
	scaled := make([][]float32, len(fetched))
	for i, vector := range fetched {
		if scaled[i], err = unit(vector); err != nil {
			return nil, err
		}
	}
	return scaled, nil
}

// save stores what was fetched since it was last called.
func (v *vectors) save(ctx context.Context, now time.Time) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	for keys := range slices.Chunk(slices.Sorted(maps.Keys(v.unsaved)), textsPerCall) {
		if err := record.Retry(ctx, func() error { return v.write(ctx, keys, now) }); err != nil {
			return err
		}
	}
	clear(v.unsaved)
	return nil
}

func (v *vectors) write(ctx context.Context, keys []string, now time.Time) error {
	var writes []evidence.Record
	for _, key := range keys {
		_, version, err := record.Get[struct{}](ctx, v.store, key)
		if err != nil {
			return err
		}
		r := evidence.Record{Key: key, Version: version}
		if vector := v.unsaved[key]; vector != nil {
			values, _ := binary.Append(nil, binary.LittleEndian, vector) // Numbers always encode.
			if r, err = record.Encode(key, version, storedVector{now.UTC(), values}); err != nil {
				return err
			}
		}
		writes = append(writes, r)
	}
	return v.store.Put(ctx, writes...)
}

// cosine takes vectors of length one. Those of different sizes have nothing in common.
func cosine(a, b []float32) (product float32) {
	if len(a) != len(b) {
		return 0
	}
	for i := range a {
		product += a[i] * b[i]
	}
	return product
}
