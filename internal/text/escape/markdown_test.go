package escape_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/text/escape"
)

func TestUntrustedTextStaysText(t *testing.T) {
	assert.Equal(t, "``` a``b c ```", escape.Code("a``b\n\x1b[31mc", 100))
	assert.Equal(t, "````go\n```\n: :error::x\n````\n", escape.Fence("```\n::error::x", "go", 100))
	assert.Equal(t, "`-` ask `@team`, see `https://example.com` and `<b>`.", escape.Prose("- ask @team, see https://example.com and <b>.", 100))
}
