package codec

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
)

func TestTheMarkOfADatedReportTakesNoRoom(t *testing.T) {
	const digest, mark = evidence.DigestPrefix + "00112233aabbccdd", evidence.DatedMark
	size := func(token string) int {
		var w writer
		w.token(token)
		r := reader{data: w.data}
		assert.Equal(t, token, r.token())
		return len(w.data)
	}
	assert.Equal(t, size(digest), size(digest+mark))
	for _, other := range []string{mark, "00ff" + mark, evidence.DigestPrefix + mark, digest + "0" + mark, digest + mark + mark} {
		size(other)
	}
}
