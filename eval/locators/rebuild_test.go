package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
)

func TestRebuild(t *testing.T) {
	var s site
	require.NoError(t, json.Unmarshal([]byte(`{"candidates": [
	 {"text": "Read our terms now", "xpath": "/div[1]"},
	 {"text": "our terms", "class": "fine", "href": "/t", "xpath": "/div[1]/p[2]/a[1]", "id_xpath": "//*[@id='end']/p[2]/a[1]"},
	 {"xpath": "/div[1]/*[local-name() = 'svg'][1]"},
	 {"text": "Go", "is_button": true, "xpath": "/input[1]"},
	 {"text": "Email", "xpath": "/input[2]"}],
	"cases": [
	 {"old": {"text": "Jobs", "xpath": "/p[1]", "box": [0, 90, 1, 1]}},
	 {"old": {"text": "Terms", "neighbor_text": "Home Jobs Help", "xpath": "/li[1]/a[1]", "box": [0, 10, 1, 1]}}]}`), &s))
	render := func(p *rebuilt) string {
		var b strings.Builder
		require.NoError(t, html.Render(&b, p.root))
		return b.String()
	}
	const (
		start = `<div n="0" id="end"><p></p> Read `
		end   = `<svg n="2"></svg> now </div><input n="3" type="submit" value="Go"/><input n="4" placeholder="Email"/>`
	)
	assert.Equal(t, start+`<p><a n="1" class="fine" href="/t"> our terms </a></p>`+end, render(s.newPage("n")))
	assert.Equal(t, start+`<p><a n="1" href="/t"> our terms </a></p>`+end, render(s.newPage("n").unname(1)))
	assert.Equal(t, start+end, render(s.newPage("n").remove(1)))
	assert.Equal(t, ` Home <li><a old-index="1"> Terms </a></li> Help <p old-index="0"> Jobs </p>`, render(s.oldPage()))
}
