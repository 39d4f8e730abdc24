// Package record keeps typed values in a store's keyed records, as JSON.
//
// Every key is Key(kind, project, ...), so that one kind, or one project's
// share of it, can be listed by prefix.
package record

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
)

// maxPart keeps a key of a few parts within the 1,000 bytes that stores accept.
const maxPart = 180

// Key joins the parts into a key that is also the prefix of every key with more parts.
func Key(parts ...string) string {
	var key strings.Builder
	for _, part := range parts {
		escaped := url.PathEscape(part)
		if len(escaped) > maxPart {
			escaped = "#" + Digest(part) // Escaping leaves no "#", so this meets no short part.
		}
		key.WriteString(escaped + "/")
	}
	return key.String()
}

// Digest returns a short name for the parts: 32 hexadecimal digits.
func Digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		fmt.Fprintf(h, "%d:%s", len(part), part)
	}
	return hex.EncodeToString(h.Sum(nil)[:16])
}

// packAbove is the size from which a value is worth compressing.
const packAbove = 1024

// Making a packer or an unpacker costs more than most records do.
var (
	packers   = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
	unpackers = sync.Pool{New: func() any { return new(gzip.Reader) }}
)

// Encode returns the record that holds value. The version is the one read, or 0 for a new key.
func Encode(key string, version int64, value any) (evidence.Record, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return evidence.Record{}, fmt.Errorf("encode record %s: %w", key, err)
	}
	if len(data) > packAbove {
		var packed bytes.Buffer
		w := packers.Get().(*gzip.Writer)
		defer packers.Put(w)
		w.Reset(&packed)
		_, _ = w.Write(data) // A buffer cannot fail.
		_ = w.Close()
		data = packed.Bytes()
	}
	return evidence.Record{Key: key, Value: data, Version: version}, nil
}

// Decode returns the value that r holds.
func Decode[T any](r evidence.Record) (value T, err error) {
	if bytes.HasPrefix(r.Value, []byte{0x1f, 0x8b}) {
		unpacked := unpackers.Get().(*gzip.Reader)
		defer unpackers.Put(unpacked)
		if err = unpacked.Reset(bytes.NewReader(r.Value)); err == nil {
			err = json.NewDecoder(unpacked).Decode(&value)
		}
	} else {
		err = json.Unmarshal(r.Value, &value)
	}
	if err != nil {
		return value, fmt.Errorf("record %s is damaged: %w", r.Key, err)
	}
	return value, nil
}

// Get returns the value under key and its version, which is 0 if there is none.
func Get[T any](ctx context.Context, store evidence.Records, key string) (value T, version int64, err error) {
	r, err := store.Get(ctx, key)
	if errors.Is(err, evidence.ErrNotFound) {
		return value, 0, nil
	} else if err != nil {
		return value, 0, err
	}
	value, err = Decode[T](r)
	return value, r.Version, err
}

// List returns the values whose keys start with prefix, in the order of their keys.
func List[T any](ctx context.Context, store evidence.Records, prefix string) ([]T, error) {
	records, err := store.List(ctx, prefix)
	if err != nil {
		return nil, err
	}
	values := make([]T, len(records))
	for i, r := range records {
		if values[i], err = Decode[T](r); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Update lets change alter the value under key, which starts as zero if there is
// none, and writes it if change reports true. If another writer came between, it
// starts again.
func Update[T any](
	ctx context.Context, store evidence.Records, key string, change func(value *T, exists bool) (bool, error),
) error {
	return Retry(ctx, func() error {
		value, version, err := Get[T](ctx, store, key)
		if err != nil {
			return err
		}
		if write, err := change(&value, version != 0); err != nil || !write {
			return err
		}
		r, err := Encode(key, version, value)
		if err != nil {
			return err
		}
		return store.Put(ctx, r)
	})
}

// maxConflicts is far above what contention needs, since each conflict means
// that some other writer got through. It only stops a faulty store looping.
const maxConflicts = 1000

// Retry calls readAndWrite until it no longer meets [evidence.ErrConflict].
func Retry(ctx context.Context, readAndWrite func() error) (err error) {
	for range maxConflicts {
		if err = readAndWrite(); !errors.Is(err, evidence.ErrConflict) {
			return err
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
	return err
}
