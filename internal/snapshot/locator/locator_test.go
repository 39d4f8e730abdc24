package locator

import (
	"testing"

	"github.com/andybalholm/cascadia"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
	"pgregory.net/rapid"
)

func TestFromMessage(t *testing.T) {
	for message, want := range map[string]string{
		"Call log:\n\x1b[2m  - waiting for locator('#pay')\x1b[22m\r\n":                      "#pay",
		"  - waiting for locator('a[title=\\'x\\']') to be visible\n":                        "a[title='x']",
		"Locator:  getByRole('button', { name: 'Pay', exact: true })\nExpected: visible":     "getByRole('button', { name: 'Pay', exact: true })",
		`  - waiting for get_by_role("row", name="Bob").get_by_text("Edit").first`:           "getByRole('row', { name: 'Bob' }).getByText('Edit').nth(0)",
		`- waiting for getByRole(AriaRole.LINK, new Page.GetByRoleOptions().setName("Top"))`: "getByRole('link', { name: 'Top' })",
		`- waiting for GetByRole(AriaRole.Link, new() { Name = "Top", Exact = true })`:       "getByRole('link', { name: 'Top', exact: true })",
		"Error: strict mode violation: locator('.row') resolved to 2 elements:":              ".row",

		`no such element: Unable to locate element: {"method":"css selector","selector":"[id="pay"]"}` + "\n  (Session info)": `[id="pay"]`,
		`Unable to locate element: {"method":"xpath","selector":"//a[@id='x']"}`:                                              "//a[@id='x']",
		`Unable to locate element: {"method":"link text","selector":"Sign in"}`:                                               `link="Sign in"`,
		"Message: Unable to locate element: #pay; For documentation on this error, please visit":                              "#pay",
		"waiting for visibility of element located by By.id: pay (tried for 5 second(s) with 500 milliseconds interval)":      "#pay",
		"TimeoutError: Waiting for element to be located By(css selector, *[name=\"q\"])\nWait timed out after 10ms":          `*[name="q"]`,
		"Element not found {#pay}\nExpected: visible":                                                                         "#pay",
		"Element not found {By.xpath: //b}":                                                                                   "//b",

		"Timed out retrying after 4000ms: Expected to find element: `[data-cy=pay]`, but never found it.": "[data-cy=pay]",
		"Expected to find content: 'Pay now' but never did.":                                              "text=Pay now",
		"TimeoutError: Waiting for selector `#pay` failed: Waiting failed: 30000ms exceeded":              "#pay",
		"Error: No element found for selector: .pay > a":                                                  ".pay > a",
		`element ("#pay") still not displayed after 5000ms`:                                               "#pay",
		`Can't call click on element with selector "#pay" because element wasn't found`:                   "#pay",
		`Unable to find css "a[href=\"/\"]"`:                                                              `a[href="/"]`,
		`Unable to find an element by: [data-testid="pay"]`:                                               `[data-testid="pay"]`,
		"Unable to find an element with the text: Pay. This could be because":                             `text="Pay"`,

		"expected 4, got 3": "",
		"- waiting for locator('iframe').contentFrame().locator('a')": "",
		"- waiting for locator('li').filter({ has: locator('a') })":   "",
	} {
		l, ok := FromMessage(message)
		assert.Equal(t, want != "", ok, message)
		assert.Equal(t, want, l.String(), message)
	}
}

func TestReplace(t *testing.T) {
	const testID, payButton = `[data-testid="pay"]`, "getByRole('button', { name: 'Pay' })"
	const buyButton = "getByRole('button', { name: 'Buy', exact: true })"
	for _, c := range []struct{ file, old, replacement, src, want string }{
		{"a.ts", "#pay", testID, `page.locator('#pay').click(); page.click("#pay")`, `page.locator('[data-testid="pay"]').click(); page.click('[data-testid="pay"]')`},
		{"a.ts", "#pay", "#go", "const PAY = `#pay`; // '#pay'\r\nexpect(page).toHaveURL('#pay'); f('#payment')", "const PAY = '#go'; // '#pay'\r\nexpect(page).toHaveURL('#pay'); f('#payment')"},
		{"a.ts", "button", "#go", `test('button', () => { page.getByRole('button'); x = {type: 'button'}; cy.get('button') })`, `test('button', () => { page.getByRole('button'); x = {type: 'button'}; cy.get('#go') })`},
		{"a.js", "#pay", `a.md\:x[title="it's"]`, `$('#pay')`, `$('a.md\\:x[title="it\'s"]')`},
		{"a.ts", "getByTestId('pay')", "getByTestId('go')", `page.getByTestId("pay").click()`, `page.getByTestId("go").click()`},
		{"a.ts", "getByTestId('pay')", "locator('#go')", `page.getByTestId('pay').first()`, `page.locator('#go').first()`},
		{"a.ts", payButton, buyButton, "page\n  .getByRole('button', {\n    name: 'Pay',\n  })\n  .click()", "page\n  .getByRole('button', { name: 'Buy', exact: true })\n  .click()"},
		{"a.ts", "locator('#cart').getByText('Pay')", "locator('#basket').getByText('Pay')", "const cart = page.locator('#cart');\ncart.getByText('Pay')", "const cart = page.locator('#basket');\ncart.getByText('Pay')"},
		{"a.ts", "locator('a').nth(2)", "locator('#go')", "page.locator('a').nth(2); page.locator('a').nth(3)", "page.locator('#go'); page.locator('a').nth(3)"},
		{"a.py", payButton, buyButton, `page.get_by_role("button", name="Pay").click()  # it's`, `page.get_by_role("button", name="Buy", exact=True).click()  # it's`},
		{"A.java", payButton, buyButton, `page.getByRole(AriaRole.BUTTON, new Page.GetByRoleOptions().setName("Pay"));`, `page.getByRole(AriaRole.BUTTON, new Page.GetByRoleOptions().setName("Buy").setExact(true));`},
		{"A.cs", payButton, buyButton, `Page.GetByRole(AriaRole.Button, new() { Name = "Pay" });`, `Page.GetByRole(AriaRole.Button, new() { Name = "Buy", Exact = true });`},

		{"A.java", `#pay\-now`, "#go", `driver.findElement(By.id("pay-now"));`, `driver.findElement(By.id("go"));`},
		{"A.java", "#pay", testID, `By.id("pay"); By.name("pay"); @FindBy(id = "pay")`, `By.cssSelector("[data-testid=\"pay\"]"); By.name("pay"); @FindBy(css = "[data-testid=\"pay\"]")`},
		{"a.py", `[id="pay"]`, testID, `find_element(By.ID, "pay")`, `find_element(By.CSS_SELECTOR, '[data-testid="pay"]')`},
		{"a.py", `.a\:b`, "#go", `find_element(By.CSS_SELECTOR, r".a\:b")`, `find_element(By.CSS_SELECTOR, "#go")`},
		{"a.js", `*[name="q"]`, "#go", `By.name('q')`, `By.css('#go')`},
		{"A.cs", `//a[@id="x"]`, "//a[@id='y']", `By.XPath(@"//a[@id=""x""]")`, `By.XPath("//a[@id='y']")`},
		{"A.kt", "#pay", `a[title="$5"]`, `By.cssSelector("#pay")`, `By.cssSelector("a[title=\"\$5\"]")`},
		{"a.rb", "#pay", "#a#{b}", `find("#pay")`, `find("#a\#{b}")`},
		{"a.go", "#pay", testID, "chromedp.Click(`#pay`)", `chromedp.Click("[data-testid=\"pay\"]")`},

		{"a.ts", payButton, "getByTestId('go')", "await expect(\n page.getByRole('button', { name: 'Pay' })\n).toBeVisible()", ""},
		{"a.ts", "#pay", "#go", "page.locator(`#${name}`)", ""},
		{"a.txt", "#pay", "#go", "f('#pay')", ""},
	} {
		old, err := Parse(c.old)
		require.NoError(t, err)
		replacement, err := Parse(c.replacement)
		require.NoError(t, err)
		got, ok := Replace(c.file, c.src, old, replacement)
		if assert.Equal(t, c.want != "", ok, c.src); ok {
			assert.Equal(t, c.want, got)
		}
	}
}

func TestQuotedTextReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := syntax(rapid.IntRange(int(javaScript), int(ruby)).Draw(t, "syntax"))
		s := rapid.StringOf(rapid.RuneFrom([]rune("a'\"`\\\n\r\t$#{}é\u2028\x00😀"))).Draw(t, "text")
		written := x.quote(s, rapid.SampledFrom([]byte(`'"`)).Draw(t, "quote"))
		lit, ok := x.readLiteral(written, 0)
		require.True(t, ok, written)
		assert.Equal(t, literal{end: len(written), quote: written[0], value: s}, lit)
	})
}

func TestEscapedCSSSelectsItsElement(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOfN(rapid.RuneFrom([]rune("a1-_ .:'\"\\]\né")), 1, 6, -1).Draw(t, "value")
		node := &html.Node{Type: html.ElementNode, Data: "p", Attr: []html.Attribute{{Key: "id", Val: value}}}
		for _, css := range []string{"#" + Identifier(value), Attribute("id", value)} {
			selector, err := cascadia.Parse(css)
			require.NoError(t, err, css)
			assert.True(t, selector.Match(node), css)
		}
	})
}

func FuzzFromMessage(f *testing.F) {
	f.Add("- waiting for getByRole('a', { name: /x/i }).locator('b >> text=c').last()")
	f.Add(`{"method":"id","selector":"1 a"}`)
	f.Fuzz(func(_ *testing.T, message string) {
		if l, ok := FromMessage(message); ok {
			_, _ = Parse(l.String())
		}
	})
}

// FuzzReplace checks that comments keep their place, and that source without a use is left as it is.
func FuzzReplace(f *testing.F) {
	f.Add("a.ts", "page.locator('#a') /* '#a' */", "#a", "getByRole('b')")
	f.Add("a.py", `(By.ID, f"a") # '''`, "#a", "//b")
	f.Add("a.cs", `GetByText("a", new() { Exact = true })`, `text="a"`, "getByRole('é')")
	f.Fuzz(func(t *testing.T, file, src, from, to string) {
		code, bare := Mask(file, src)
		assert.Len(t, code, len(src))
		assert.Len(t, bare, len(src))
		old, errOld := Parse(from)
		replacement, errNew := Parse(to)
		if errOld != nil || errNew != nil {
			return
		}
		if got, ok := Replace(file, src, old, replacement); !ok {
			assert.Equal(t, src, got)
		}
	})
}
