package dom

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/flakewarden/flakewarden/internal/snapshot/locator"
)

func find(t testing.TB, p *Page, selector string) []*element {
	t.Helper()
	l, err := locator.Parse(selector)
	require.NoError(t, err)
	found, err := p.find(l.Steps)
	require.NoError(t, err)
	return found
}

func TestFind(t *testing.T) {
	p := page(t, `<title>Sign in</title><form id="form"><h2 id="head">Sign <i>in</i></h2>
		<label for="mail">Email address</label><input id="mail" placeholder="you@example.com" data-cy="mail">
		<input id="go" type="submit" value="Go on"><button id="ghost" hidden>Go on</button>
		<a id="home" href="/" title="Start"><img id="logo" alt="Home page"></a><a id="more">Read more</a></form>`)
	for selector, want := range map[string]string{
		"css=form > h2":                          "head",
		"id=mail":                                "mail",
		"xpath=//h2":                             "head",
		"#mail >> ..":                            "form",
		"form >> //a >> nth=-1":                  "more",
		"text=sign IN":                           "head",
		`"Sign in"`:                              "head",
		`text="Sign"`:                            "",
		"text=/^read/i":                          "more",
		`a:text-is("Read more")`:                 "more",
		"button:visible":                         "",
		`partial link=Read`:                      "more",
		"getByRole('button', { name: 'go on' })": "go",
		"getByRole('link', { name: 'Home page' })": "home",
		"getByRole('textbox', { name: /Email/ })":  "mail",
		"getByLabel('Email', { exact: true })":     "",
		"page.getByLabel('Email')":                 "mail",
		"getByPlaceholder('you@')":                 "mail",
		"getByAltText('Home')":                     "logo",
		"getByTitle('Start')":                      "home",
		"getByTestId('mail')":                      "mail",
		"locator('a').filter({ hasText: 'more' })": "more",
		"locator('a', { hasText: 'more' })":        "more",
		"locator('input').first()":                 "mail",
	} {
		var ids []string
		for _, e := range find(t, p, selector) {
			ids = append(ids, e.attr("id"))
		}
		assert.Equal(t, want, strings.Join(ids, " "), selector)
	}
}

func TestParseKeepsNoSecrets(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	kept := page(t, `<meta name="csrf" content="secret-1"><script>key = "secret-2"</script><!-- secret-3 -->
		<input type="password" value="secret-4"><input type="hidden" value="secret-5"><textarea>secret-6</textarea>
		<a id="password" data-api-key="secret-7x9Qk2" href="/in?access_token=`+token+`">`+token+`</a><input type="submit" value="Send">`).HTML()
	assert.NotContains(t, kept, "secret-")
	assert.NotContains(t, kept, token)
	assert.Contains(t, kept, `id="password"`)
	assert.Contains(t, kept, `value="Send"`)
	assert.Empty(t, Diff(page(t, kept), page(t, page(t, kept).HTML())))
}

func TestParseReadsAnyEncoding(t *testing.T) {
	markup := "<!DOCTYPE html>\r\n<meta charset=\"iso-8859-1\">" + strings.Repeat(" ", 2000) + "<p>Café</p>"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(markup))
	latin1, _ := charmap.ISO8859_1.NewEncoder().Bytes([]byte(markup))
	for _, data := range [][]byte{[]byte(markup), []byte("\ufeff" + markup), utf16, latin1} {
		p, err := Parse(bytes.NewReader(data))
		require.NoError(t, err)
		assert.Equal(t, "Café", strings.TrimSpace(p.text))
	}
}

func TestParseRefusesHugePages(t *testing.T) {
	_, err := Parse(strings.NewReader(strings.Repeat(" ", MaxSize+1)))
	require.ErrorContains(t, err, "larger than 8 MiB")
	_, err = Parse(strings.NewReader(strings.Repeat("<br>", maxElements)))
	require.ErrorContains(t, err, "more than 50000 elements")
}

func TestDiffIgnoresWhatIsVolatile(t *testing.T) {
	before := page(t, `<script src="/app.3f9a1c2e.js"></script><div id=":r1:" class="card css-1q2w3e" style="top: 1px" data-v-1a2b3c>
		<img src="/logo.png?v=1700000000"><a href="http://localhost:4711/help" data-csrf="a">Help</a><p>Saved at 10:41, 2026-03-01</p></div>`)
	after := page(t, `<script src="/app.77b0d4aa.js"></script><div class="css-9z8y7x card is-focused" id=":r7:" style="top: 9px" data-v-9f8e7d>
		<img src="/logo.png?v=1700000555"><a href="http://localhost:5813/help" data-csrf="b">Help</a><p>Saved  at <!-- -->9:07, 2026-03-02</p></div>`)
	assert.Empty(t, Diff(before, after))
}

func TestDiff(t *testing.T) {
	before := page(t, shop(`<button id="pay" class="b a">Pay</button><p>Total: 4</p><p>Thanks</p><i>Note</i>`))
	after := page(t, shop(`<button id="go" class="a b">Pay</button><p>Total: 3</p><p>Thanks</p><i style="display:none">Note</i>`))
	assert.Equal(t, `- <button class="a b" id="pay"> Pay
- <p> Total: 4
+ <button class="a b" id="go"> Pay
+ <p> Total: 3
- <i> Note
+ <i hidden> Note`, Diff(before, after))

	long := Diff(page(t, ""), page(t, strings.Repeat("<p>Row</p>", 100)))
	assert.True(t, strings.HasSuffix(long, "\nand 60 more lines"), long)
}
