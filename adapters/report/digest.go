package report

import (
	"crypto/sha256"
	"encoding/hex"
	"sync"
)

// digest hashes a report on another core while it is parsed. Where the processor has
// no instructions for SHA-256, hashing inline makes a large triage a fifth slower.
type digest struct {
	full, spare chan []byte
	// sum ends the work. It may be called again, but nothing may be written after it.
	sum func() string
}

func newDigest() *digest {
	const buffers = 4
	d := &digest{full: make(chan []byte, buffers), spare: make(chan []byte, buffers)}
	for range buffers {
		d.spare <- nil
	}
	hash := sha256.New()
	var worker sync.WaitGroup
	worker.Go(func() {
		for chunk := range d.full {
			hash.Write(chunk)
			d.spare <- chunk[:0]
		}
	})
	d.sum = sync.OnceValue(func() string {
		close(d.full)
		worker.Wait()
		return hex.EncodeToString(hash.Sum(nil)[:8])
	})
	return d
}

func (d *digest) Write(p []byte) (int, error) {
	d.full <- append(<-d.spare, p...)
	return len(p), nil
}
