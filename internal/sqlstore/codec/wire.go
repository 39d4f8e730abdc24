// Package codec is the stored form of history, which the SQL stores share.
//
// A project's tests are numbered once ([Names]). A run is then a [Summary], which
// is all that histories need of it; its details, which hold the failures in full
// ([Packer.Run]); and a slice for each block of test numbers, in which a passing
// result is only a few bits of duration. A [Span] says which tests ran in a few
// dozen runs, so that the history of a rare test skips the others. The order of a
// run's results is kept apart, since only a reader of the whole run needs it.
//
// Every value ends in a checksum, since a database does not notice damage inside
// a blob. These formats are in users' files: changing one needs a new schema version.
// Version 2 only adds to version 1, in spare bits and at the ends of values, so one reader reads both.
package codec

import (
	"bytes"
	"compress/flate"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
)

// ErrDamaged means that stored bytes are not what was written.
var ErrDamaged = errors.New("stored data fails its check")

// Seal returns data with a checksum appended, in data's spare capacity if it has some.
func Seal(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(data, checksum(data))
}

// Unseal checks and removes the checksum.
func Unseal(sealed []byte) ([]byte, error) {
	end := len(sealed) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(sealed[end:]) != checksum(sealed[:end]) {
		return nil, ErrDamaged
	}
	return sealed[:end:end], nil
}

// checksum is inverted so that zeroed bytes do not pass as an empty value.
func checksum(data []byte) uint32 { return ^crc32.ChecksumIEEE(data) }

// writer builds a value from varints and strings.
type writer struct{ data []byte }

func (w *writer) uint(n int)  { w.data = binary.AppendUvarint(w.data, uint64(n)) }
func (w *writer) int(n int64) { w.data = binary.AppendVarint(w.data, n) }

func (w *writer) string(s string) {
	w.uint(len(s))
	w.data = append(w.data, s...)
}

// flags returns the bits as a number, the first lowest.
func flags(bits ...bool) (n int) {
	for i, set := range bits {
		if set {
			n |= 1 << i
		}
	}
	return n
}

// A token is a string that is often a hash, which is then stored at half its
// size. Its first byte is one of these forms.
const (
	plainToken = iota
	hexToken
	digestToken
	datedToken // a digest with its mark, from version 2
)

func (w *writer) token(s string) {
	digits, isDigest := strings.CutPrefix(s, evidence.DigestPrefix)
	isDated := false
	if isDigest {
		digits, isDated = strings.CutSuffix(digits, evidence.DatedMark)
	}
	raw, err := hex.DecodeString(digits)
	switch {
	case s == "":
		w.string("")
	case err != nil || digits != strings.ToLower(digits):
		w.string(string(rune(plainToken)) + s)
	case isDated:
		w.string(string(rune(datedToken)) + string(raw))
	case isDigest:
		w.string(string(rune(digestToken)) + string(raw))
	default:
		w.string(string(rune(hexToken)) + string(raw))
	}
}

func expandToken(token []byte) string {
	if len(token) == 0 {
		return ""
	}
	var room [96]byte
	switch token[0] {
	case hexToken:
		return string(hex.AppendEncode(room[:0], token[1:]))
	case digestToken, datedToken:
		digest := hex.AppendEncode(append(room[:0], evidence.DigestPrefix...), token[1:])
		if token[0] == datedToken {
			digest = append(digest, evidence.DatedMark...)
		}
		return string(digest)
	}
	return string(token[1:])
}

// reader reads what a writer wrote. After a fault it returns zeros and keeps err.
type reader struct {
	data []byte
	at   int
	copy string // data again, made on demand, so that all its strings take one allocation
	err  error
}

func unseal(sealed []byte) reader {
	data, err := Unseal(sealed)
	return reader{data: data, err: err}
}

func (r *reader) fail() { r.at, r.err = len(r.data), ErrDamaged }

func (r *reader) more() bool { return r.at < len(r.data) }

func (r *reader) uint() int {
	if r.more() && r.data[r.at] < 0x80 {
		r.at++
		return int(r.data[r.at-1])
	}
	n, size := binary.Uvarint(r.data[r.at:])
	if size <= 0 || int(n) < 0 {
		r.fail()
		return 0
	}
	r.at += size
	return int(n)
}

func (r *reader) int() int64 {
	n, size := binary.Varint(r.data[r.at:])
	if size <= 0 {
		r.fail()
		return 0
	}
	r.at += size
	return n
}

// count reads a number of things that follow, each of at least one byte.
func (r *reader) count() int {
	n := r.uint()
	if n > len(r.data)-r.at {
		r.fail()
		return 0
	}
	return n
}

func (r *reader) bytes() []byte {
	n := r.count()
	r.at += n
	return r.data[r.at-n : r.at]
}

func (r *reader) string() string {
	if r.copy == "" {
		r.copy = string(r.data)
	}
	n := len(r.bytes())
	return r.copy[r.at-n : r.at]
}

func (r *reader) token() string { return expandToken(r.bytes()) }

// A Packer packs the values that are compressed. It reuses its compressors,
// which are costly to make. The zero value is ready, and safe for concurrent use.
type Packer struct{ deflaters, inflaters sync.Pool }

// The last byte of a compressible value says which it is.
const (
	stored = iota
	deflated
)

const (
	deflateFrom  = 128 // bytes; less does not shrink
	deflateLevel = 4   // nearly as small as the default, and much faster
)

// Compress returns data compressed and sealed.
func (p *Packer) Compress(data []byte) []byte {
	if len(data) < deflateFrom {
		return Plain(data)
	}
	var out bytes.Buffer
	w, ok := p.deflaters.Get().(*flate.Writer)
	if !ok {
		w, _ = flate.NewWriter(nil, deflateLevel) // The level is valid.
	}
	defer p.deflaters.Put(w)
	w.Reset(&out)
	_, _ = w.Write(data) // A buffer cannot fail.
	_ = w.Close()
	return Seal(append(out.Bytes(), deflated))
}

// Plain returns data sealed but not compressed, for a value that has to be read fast.
func Plain(data []byte) []byte { return Seal(slices.Concat(data, []byte{stored})) }

// Expand undoes [Packer.Compress] or [Plain]. The result may share memory with sealed.
func (p *Packer) Expand(sealed []byte) ([]byte, error) {
	data, err := Unseal(sealed)
	if err != nil || len(data) == 0 {
		return nil, ErrDamaged
	}
	data, form := data[:len(data)-1], data[len(data)-1]
	if form == stored {
		return data, nil
	}
	r, ok := p.inflaters.Get().(io.Reader)
	if !ok {
		r = flate.NewReader(bytes.NewReader(nil))
	}
	defer p.inflaters.Put(r)
	_ = r.(flate.Resetter).Reset(bytes.NewReader(data), nil) // It only clears state.
	out := bytes.NewBuffer(make([]byte, 0, 4*len(data)+bytes.MinRead))
	if _, err := out.ReadFrom(r); err != nil {
		return nil, ErrDamaged
	}
	return out.Bytes(), nil
}
