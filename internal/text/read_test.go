package text

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestReadTailKeepsTheEnd(t *testing.T) {
	for input, want := range map[string]string{
		"":                              "",
		"abc":                           "abc",
		"abcd":                          "abcd",
		"abcde":                         "bcde",
		"abcdefgh":                      "efgh",
		"abcdefghijklmn":                "klmn",
		"\ufeffab":                      "ab",
		"\xff\xfea\x00b\x00c\x00":       "abc",
		"\xfe\xff\x00a\x00b\x00c\x00\n": "abc\n",
	} {
		got, err := ReadTail(strings.NewReader(input), 4)
		require.NoError(t, err)
		assert.Equal(t, want, got, "%q", input)
	}
}

func TestReadTailReportsALogThatWasCutShort(t *testing.T) {
	_, err := ReadTail(io.MultiReader(strings.NewReader("abcdef"), iotest.ErrReader(io.ErrUnexpectedEOF)), 4)
	assert.ErrorIs(t, err, io.ErrUnexpectedEOF)
}
