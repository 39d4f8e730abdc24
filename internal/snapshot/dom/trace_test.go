package dom

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
)

func page(t testing.TB, markup string) *Page {
	t.Helper()
	p, err := Parse(strings.NewReader(markup))
	require.NoError(t, err)
	return p
}

func shop(body string) string {
	return `<header><a href="/">Shop</a> <a href="/help">Help</a></header><main><h1>Checkout</h1>` + body + `</main><footer>Terms</footer>`
}

// table has a row for each name. In the cell, %s stands for the name in lower case.
func table(cell string, names ...string) string {
	var rows strings.Builder
	for _, name := range names {
		rows.WriteString("<tr><td>" + name + "</td><td>active</td><td>" + strings.ReplaceAll(cell, "%s", strings.ToLower(name)) + "</td></tr>")
	}
	return `<table id="users">` + rows.String() + "</table>"
}

func TestTrace(t *testing.T) {
	const (
		cancel = `<button id="cancel" class="btn">Cancel</button>`
		pay    = `<button id="pay" class="btn">Pay now</button>`
		remove = `<button class="remove">Delete</button>`
		del    = `<button id="del-%s">Delete</button>`
		second = "tr:nth-child(2) .remove"

		renamed, moved, late, removed = evidence.Renamed, evidence.Moved, evidence.Late, evidence.Removed
	)
	for _, c := range []struct {
		name, selector, before, after string
		fate                          evidence.Fate
		replacement                   string
	}{
		{"new id", "#pay", cancel + pay, cancel + `<button id="pay-now" class="btn">Pay now</button>`, renamed, "#pay-now"},
		{"test id before id", "#pay", pay, `<button id="p" data-testid="pay">Pay now</button>`, renamed, `[data-testid="pay"]`},
		{"generated id is passed over", "#pay", cancel + pay, cancel + `<button id=":r1:" name="pay" class="css-1x2y3z">Pay now</button>`, renamed, `button[name="pay"]`},
		{"new class", ".buy", `<a class="buy" href="/buy">Buy</a>`, `<a class="cta" href="/buy">Buy</a>`, renamed, `a[href="/buy"]`},
		{"link became a button", "a#pay", `<a id="pay" href="/pay">Pay now</a>`, `<button id="go">Pay now</button>`, renamed, "#go"},
		{"new id and longer text", "#submit", cancel + `<button id="submit">Submit</button>`, cancel + `<button id="submit-order">Submit order</button>`, renamed, "#submit-order"},
		{"new id and new place", "#pay", `<form>` + pay + `</form><p>Fine print of some length, to keep them apart</p>`, `<p>Other words</p><aside><div><button id="go">Pay now</button></div></aside>`, renamed, "#go"},
		{"swapped with its sibling", "#pay", cancel + pay, `<button id="b1" class="btn">Pay now</button><button id="b2" class="btn">Cancel</button>`, renamed, "#b1"},
		{"field known by its label", "#mail", `<label for="mail">Email</label><input id="mail"><label for="tel">Phone</label><input id="tel">`, `<label for="a">Phone</label><input id="a"><label for="b">Email</label><input id="b">`, renamed, "#b"},
		{"field known by its name", "#q", `<input id="q" name="query"><input name="zip">`, `<input id="search" name="query"><input name="zip">`, renamed, "#search"},
		{"bare field with a kindred id", "#user", `<input id="user"><input id="pass" type="password">`, `<input id="user-name"><input id="pass" type="password">`, renamed, "#user-name"},
		{"value with other digits", "#total", `<p>Total <b id="total">$10.00</b></p>`, `<p>Total <b id="order-total">$12.50</b></p>`, renamed, "#order-total"},
		{"icon", ".close", `<button class="close" aria-label="Close"><svg></svg></button>`, `<button class="x" aria-label="Close"><svg></svg></button>`, renamed, `button[aria-label="Close"]`},
		{"awkward id", "#pay", pay, `<button id='1 a"b\'>Pay now</button>`, renamed, `[id="1 a\"b\\"]`},
		{"awkward class", "#pay", cancel + pay, cancel + `<button class="md:w-1/2">Pay now</button>`, renamed, `button.md\:w-1\/2`},
		{"nothing but position", "#pay", cancel + pay, `<button>Cancel</button><button>Pay now</button>`, renamed, "main > button:nth-of-type(2)"},
		{"hidden twin", "#pay", pay, `<nav hidden><button id="m">Pay now</button></nav><button id="go">Pay now</button>`, renamed, "#go"},
		{"whole list", ".item", `<p class="item">Tea</p><p class="item">Jam</p>`, `<p class="line">Tea</p><p class="line">Jam</p>`, renamed, "p.line"},

		{"XPath", "//button[@id='pay']", pay, `<button id="it's">Pay now</button>`, renamed, `//button[@id="it's"]`},
		{"XPath with both quotes", "//*[@id='say']", `<b id="say">It's "on"</b>`, `<b>It's "on"</b>`, renamed, `//b[normalize-space()=concat('It', "'", 's "on"')]`},
		{"text", "text=Pay now", pay, `<button id="pay">Purchase</button>`, renamed, "#pay"},
		{"text with its own class", `text="Checkout now"`, `<button class="checkout">Checkout now</button>`, `<button class="checkout">Place order</button>`, renamed, `text="Place order"`},
		{"has-text", `button:has-text("Pay now")`, pay, `<button id="pay">Purchase</button>`, renamed, "#pay"},
		{"test id call", "getByTestId('pay')", `<button data-testid="pay">Pay</button>`, `<button data-testid="go">Pay</button>`, renamed, "getByTestId('go')"},
		{"role call", "getByRole('button', { name: 'Pay now' })", pay, `<button id="pay">Purchase</button>`, renamed, "getByRole('button', { name: 'Purchase', exact: true })"},
		{"label call", `get_by_label("Email")`, `<label>Email <input name="m"></label>`, `<label>Address <input name="m"></label>`, renamed, "getByLabel('Address', { exact: true })"},
		{"link text", `link="Prices"`, `<a href="/p">Prices</a>`, `<a href="/p">Plans</a>`, renamed, `a[href="/p"]`},
		{"scope of a chain", "locator('#cart').getByText('Pay now')", `<div id="cart">` + pay + `</div>`, `<div id="basket">` + pay + `</div>`, renamed, "locator('#basket').getByText('Pay now')"},
		{"end of a chain", "getByRole('row', { name: 'Bob' }).locator('.remove')", table(remove, "Ann", "Bob"), table(`<button class="drop">Delete</button>`, "Ann", "Bob"), renamed, "getByRole('row', { name: 'Bob' }).getByRole('button', { name: 'Delete', exact: true })"},

		{"moved", "form > button", `<form>` + pay + `</form>`, `<form></form><div>` + pay + `</div>`, moved, "#pay"},
		{"moved, by XPath", "/html/body/main/button[2]", cancel + pay, pay + cancel, moved, "//button[@id='pay']"},
		{"row moved", second, table(remove, "Ann", "Bob", "Cy"), table(remove, "Bob", "Cy"), moved, "#users > tbody:nth-of-type(1) > tr:nth-of-type(1) > td:nth-of-type(3) > button:nth-of-type(1)"},
		{"row's button renamed", "#del-bob", table(del, "Ann", "Bob", "Cy"), table(`<button id="rm-%s">Delete</button>`, "Cy", "Ann", "Bob"), renamed, "#rm-bob"},
		{"twin forms", "#ship .save", `<form id="bill"><button class="save">Save</button></form><form id="ship"><button class="save">Save</button></form>`, `<form id="ship"><button class="ok">Save</button></form><form id="bill"><button class="ok">Save</button></form>`, renamed, "#ship button.ok"},
		{"bare twins, all renamed", "#b", `<button id="a">OK</button><button id="b">OK</button>`, `<button id="x">OK</button><button id="y">OK</button>`, renamed, "#y"},
		{"flat twins", "#e2", `<h2>Billing</h2><a id="e1">Edit</a><h2>Shipping</h2><a id="e2">Edit</a>`, `<h2>Shipping</h2><a id="x">Edit</a><h2>Billing</h2><a id="y">Edit</a>`, renamed, "#x"},

		{"still there", "#pay", pay, `<p>New</p>` + pay, late, ""},
		{"still there with other words", ".status", `<p class="status">Paid</p>`, `<p class="status">Declined</p>`, late, ""},
		{"still there among twins", second, table(remove, "Ann", "Bob"), table(remove, "Ann", "Bob", "Cy"), late, ""},

		{"removed", "#pay", pay, "", removed, ""},
		{"removed beside a sibling", "#pay", pay + cancel, cancel, removed, ""},
		{"removed, and the selector slid", "button:first-of-type", `<button>Pay</button><button>Back</button>`, `<button>Back</button>`, removed, ""},
		{"removed beside a similar sibling", "#save", `<button id="save" class="btn">Save</button><button id="save-draft" class="btn">Save draft</button>`, `<button id="save-draft" class="btn">Save draft</button>`, removed, ""},
		{"removed, and the sibling renamed", "#save", `<button id="save">Save</button><button id="draft">Save draft</button>`, `<button id="d2">Save draft</button>`, removed, ""},
		{"another in its place", "#cart", `<button id="cart" class="btn">Add to cart</button>`, `<button id="wish" class="btn">Add to wishlist</button>`, removed, ""},
		{"its opposite in its place", "#save", `<button id="save">Save</button>`, `<button id="skip">Don't save</button>`, removed, ""},
		{"another field in its place", "#mail", `<input id="mail" name="mail">`, `<input id="coupon" name="coupon">`, removed, ""},
		{"only a paragraph says the same", "#go", `<button id="go">Checkout</button>`, `<p>Checkout</p>`, removed, ""},
		{"only the header's link says the same", "#help", `<a id="help" href="/help">Help</a>`, "", removed, ""},
		{"only another link far away leads there", "#deals", `<a id="deals" href="/deals">Deals</a>`, `<aside><ul><li><a href="/deals">Read our story</a></li></ul></aside>`, removed, ""},
		{"renamed and hidden", "#pay", pay, `<button id="go" style="display: none">Pay now</button>`, removed, ""},
		{"row removed", "#del-bob", table(del, "Ann", "Bob", "Cy"), table(del, "Ann", "Cy"), removed, ""},
		{"row removed under a positional selector", second, table(remove, "Ann", "Bob", "Cy"), table(remove, "Ann", "Cy"), removed, ""},
		{"row replaced", second, table(remove, "Ann", "Bob", "Cy"), table(remove, "Ann", "Dee", "Cy"), removed, ""},
		{"one row left", "#del-bob", table(del, "Ann", "Bob"), table(del, "Ann"), removed, ""},
		{"only row replaced", "#del-bob", table(del, "Bob"), table(del, "Dee"), removed, ""},
		{"one card's button removed", "#b2", `<div><h3>Red shirt</h3><button id="b1">Buy</button></div><div><h3>Red hat</h3><button id="b2">Buy</button></div>`, `<div><h3>Red shirt</h3><button id="b1">Buy</button></div><div><h3>Red hat</h3></div>`, removed, ""},
		{"one bare card's button removed", "div:nth-of-type(2) > button", `<div><h3>Tea</h3><button>Buy</button></div><div><h3>Red hat</h3><button>Buy</button></div>`, `<div><h3>Tea</h3><button>Buy</button></div><div><h3>Red hat</h3></div>`, removed, ""},
		{"one of two bare twins removed", "#a", `<button id="a">OK</button><button id="b">OK</button>`, `<button id="b">OK</button>`, removed, ""},
		{"page number removed", "#p3", `<a id="p1">1</a> <a id="p2">2</a> <a id="p3">3</a>`, `<a id="p1">1</a> <a id="p2">2</a>`, removed, ""},
	} {
		for wrapping, wrap := range map[string]func(string) string{"in a page": shop, "alone": func(s string) string { return "<main>" + s + "</main>" }} {
			t.Run(c.name+"/"+wrapping, func(t *testing.T) {
				got, err := Trace(c.selector, page(t, wrap(c.before)), page(t, wrap(c.after)))
				require.NoError(t, err)
				assert.Equal(t, evidence.Element{Selector: c.selector, Fate: c.fate, Replacement: c.replacement}, got)
			})
		}
	}
}

func TestTraceAcrossRegions(t *testing.T) {
	const (
		help     = `<a class="top" href="/help">Help</a>`
		helpCopy = `<a class="small" href="/help">Help</a>`
		pay      = `<button class="pay">Pay now</button>`
		body     = `<main><h1>Checkout</h1></main>`
	)
	in := func(tag, inner string) string {
		name, _, _ := strings.Cut(tag, " ")
		return "<" + tag + ">" + inner + "</" + name + ">"
	}
	for _, c := range []struct{ name, selector, before, after, replacement string }{
		{"copy in the footer", ".top", in("nav", help) + body, body + in("footer", in("nav", helpCopy)), ""},
		{"copy in a footer by role", ".top", in("nav", help) + body, body + in(`div role="contentinfo"`, in("nav", helpCopy)), ""},
		{"copy in a footer by id", ".top", in("nav", help) + body, body + in(`div id="siteFooter"`, in("nav", helpCopy)), ""},
		{"copy above the footer", ".small", body + in("footer", in("nav", helpCopy)), in("nav", help) + body, ""},
		{"copy in the header", ".top", in("main", "<h1>Checkout</h1>"+help), in("header", in("ul", in("li", `<a href="/faq">Help</a>`))) + body, ""},

		{"the original beside a new copy", ".top", in("nav", help) + body, in("div", `<a class="up" href="/help">Help</a>`) + body + in("footer", helpCopy), "a.up"},
		{"moved to the footer unchanged", "main .pay", in("main", pay), body + in("footer", pay), "button.pay"},
		{"moved to the footer with its id", ".top", in("nav", `<a id="h" class="top">Help</a>`) + body, body + in("footer", `<a id="h">Help</a>`), "#h"},
		{"renamed in a dialog's footer", ".pay", in("dialog open", pay), in("dialog open", in("footer", `<button id="go">Pay now</button>`)), "#go"},
		{"renamed in a menu that became the header", ".top", in("nav", help) + body, in("header", in("nav", helpCopy)) + body, `a[href="/help"]`},
		{"the footer's id changed", "#footer a", in("nav", help) + body + in(`div id="footer"`, "Ask us: "+helpCopy), in("nav", help) + body + in(`div id="end"`, "Ask us: "+helpCopy), "a.small"},
	} {
		t.Run(c.name, func(t *testing.T) {
			got, err := Trace(c.selector, page(t, c.before), page(t, c.after))
			require.NoError(t, err)
			assert.Equal(t, c.replacement, got.Replacement)
			assert.Equal(t, c.replacement == "", got.Fate == evidence.Removed)
		})
	}
}

func TestTraceDoesNotGuess(t *testing.T) {
	for name, c := range map[string][3]string{
		"never there":    {"#x", `<p>Hi</p>`, `<p id="x">Hi</p>`},
		"two alike":      {"#go", `<div><button id="go">Go</button></div>`, `<div><p><button>Go</button></p><p><button>Go</button></p></div>`},
		"another number": {"text=Total: 4", `<p id="t">Total: 4</p>`, `<p id="t">Total: 3</p>`},
		"part of a list": {".item", `<p class="item">Tea</p><p class="item">Jam</p>`, `<p class="line">Tea</p>`},
	} {
		_, err := Trace(c[0], page(t, c[1]), page(t, c[2]))
		assert.ErrorIs(t, err, ErrUndecided, name)
	}
}

func TestTraceRefusesBadSelectors(t *testing.T) {
	p := page(t, "<p>Hi</p>")
	for _, selector := range []string{"", "p[", "//p[", "xpath=1=1", "p >> ", "nth=0", "p >> nth=x", "getByRole(role)", "text=/(/", strings.Repeat("p ", 2000)} {
		_, err := Trace(selector, p, p)
		require.Error(t, err, selector)
		assert.NotErrorIs(t, err, ErrUndecided, selector)
	}
}

func TestTraceInALongList(t *testing.T) {
	names := make([]string, 800)
	for i := range names {
		names[i] = fmt.Sprint("Order ", 1000+i)
	}
	before := page(t, table(`<button class="remove" data-order="%s">Delete</button>`, names...))
	after := page(t, table(`<button class="drop" data-for="%s">Delete</button>`, names[1:]...))

	got, err := Trace(`[data-order="order 1700"]`, before, after)
	require.NoError(t, err)
	assert.Equal(t, `button[data-for="order 1700"]`, got.Replacement)

	got, err = Trace(`[data-order="order 1000"]`, before, after)
	require.NoError(t, err)
	assert.Equal(t, evidence.Removed, got.Fate)
}

func TestExamine(t *testing.T) {
	const (
		pay     = `<button id="pay">Pay</button>`
		waited  = "TimeoutError: locator.click: Timeout 500ms exceeded.\nCall log:\n  - waiting for locator('#pay')\n"
		compare = "Error: expect(locator).toHaveText(expected) failed\n\nLocator: locator('#pay')\nExpected: \"Paid\"\nReceived: \"Pay\"\nTimeout: 500ms\n"
		look    = "Error: expect(locator).toBeVisible() failed\n\nLocator: getByText('Payment sent')\nError: element(s) not found\n"
	)
	for name, c := range map[string]struct {
		message, before, after string
		fate                   evidence.Fate
	}{
		"renamed":                     {waited, pay, `<button id="go">Pay</button>`, evidence.Renamed},
		"removed":                     {waited, pay, "", evidence.Removed},
		"late":                        {waited, pay, pay, evidence.Late},
		"disabled is not late":        {waited, pay, `<button id="pay" disabled>Pay</button>`, ""},
		"hidden is not late":          {waited, pay, `<div hidden>` + pay + `</div>`, ""},
		"covered is not late":         {waited + "  - <div> intercepts pointer events", pay, pay, ""},
		"wrong value":                 {compare, pay, pay, ""},
		"wrong value, quoting a wait": {compare + "  8 | await expect(bill).toBeVisible();", pay, pay, ""},
		"asserted text changed":       {look, `<p id="s">Payment sent</p>`, `<p id="s">Payment failed</p>`, ""},
		"no selector":                 {"got 3, want 4", pay, "", ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, element := Examine(c.message, []*Page{page(t, shop(c.before)), page(t, "<h1>Thanks</h1>")}, page(t, shop(c.after)))
			if c.fate == "" {
				assert.Nil(t, element)
			} else if assert.NotNil(t, element) {
				assert.Equal(t, c.fate, element.Fate)
				assert.Equal(t, "#pay", element.Selector)
			}
		})
	}
}

// FuzzTrace checks that any replacement finds as many elements as the selector did.
func FuzzTrace(f *testing.F) {
	f.Add("#a", `<b id="a">Go</b>`, `<b id="it's &quot;b">Go</b>`)
	f.Add("//tr[2]//a", table("<a>Edit</a>", "Ann", "Bob"), table("<a>Edit</a>", "Bob"))
	f.Add("getByRole('button', { name: /go/i }).first()", `<button name=a>Go</button>`, `<svg><a name=a role=button>Stop</a></svg>`)
	f.Fuzz(func(t *testing.T, selector, old, now string) {
		before, errBefore := Parse(strings.NewReader(old))
		after, errAfter := Parse(strings.NewReader(now))
		if errBefore != nil || errAfter != nil {
			return
		}
		Diff(before, after)
		if got, err := Trace(selector, before, after); err == nil && got.Replacement != "" {
			assert.Len(t, find(t, after, got.Replacement), len(find(t, before, selector)), got.Replacement)
		}
	})
}
