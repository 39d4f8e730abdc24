package symptom_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

func said(message string) evidence.Result { return evidence.Result{Message: message} }

func traced(message, stack string) evidence.Result {
	return evidence.Result{Message: message, Stack: stack}
}

func sourced(r evidence.Result, place, line string) evidence.Result {
	r.Source = map[string]string{place: line}
	return r
}

func goLog(site string, lines int) string {
	var log strings.Builder
	for i := range lines {
		fmt.Fprintf(&log, "%s: 2026-03-01T09:00:%02d.000Z\tINFO\tround %d\n", site, i%60, i)
	}
	return log.String()
}

func pytestReport(listing, marked string) evidence.Result {
	return traced("assert 500 == 200", "def test_flow():\n"+listing+">       "+marked+"\nE       assert 500 == 200\n\ntest_shop.py:7: AssertionError")
}

func click(locator string, polls int) evidence.Result {
	message := "TimeoutError: locator.click: Timeout 5000ms exceeded.\nCall log:\n  - waiting for " + locator + "\n" +
		strings.Repeat("  - retrying click action\n    - waiting for element to be visible, enabled and stable\n", polls)
	return traced(message, message+"    at /ci/cart.spec.js:5:33")
}

func vitest(diff string, line int) evidence.Result {
	const message = "expected { id: 1, …(3) } to deeply equal { id: 1, …(3) }"
	return traced(message, fmt.Sprintf("AssertionError: %s\n\n- Expected\n+ Received\n\n%s\n\n ❯ test/a.test.js:%d:18", message, diff, line))
}

func rust(thread, line int, message string) evidence.Result {
	head := fmt.Sprintf("thread 'saves' (%d) panicked at src/lib.rs:%d:9", thread, line)
	return traced(head, head+":\n"+message+"\nnote: run with `RUST_BACKTRACE=1` environment variable to display a backtrace")
}

func several(failures ...string) evidence.Result {
	return traced(failures[0], strings.Join(failures, "\n"+evidence.NextFailure+"\n"))
}

var boolean = traced("expected false to be true", "AssertionError: expected false to be true\n ❯ a.test.js:4:18")

func TestOneFailureHasOneSignature(t *testing.T) {
	inTwoFiles := func(line int) evidence.Result {
		return traced("KeyError", fmt.Sprintf("  File \"tests/test_a.py\", line %d, in test_a\n    pay()\n  File \"app.py\", line 3, in pay\n    raise KeyError", line))
	}
	const late = "cart_test.go:9: no webhook came\n"
	for name, pair := range map[string][2]evidence.Result{
		"logs around it":    {said(goLog("log.go:3", 2) + late), said(goLog("log.go:3", 30) + late + goLog("log.go:3", 5))},
		"standard output":   {said("dialling the sandbox\n" + late), said(late + "bye\n")},
		"t.Log, by source":  {sourced(said("cart_test.go:5: user ann\n"+late), "cart_test.go:5", `t.Logf("user %s", u)`), said(late)},
		"a moved assertion": {sourced(boolean, "a.test.js:4", "expect(ok).toBe(true);"), sourced(traced(boolean.Message, strings.Replace(boolean.Stack, ":4:", ":40:", 1)), "a.test.js:40", "expect(ok).toBe(true);")},
		"polling":           {click("locator('#pay')", 0), click("locator('#pay')", 9)},
		"a thread's number": {rust(171, 6, "lock held"), rust(2094, 16, "lock held")},
		"each retry":        {several("lock held", "lock held", "lock held"), several("lock held")},
		"their order":       {several("lock held", "queue empty"), several("queue empty", "lock held")},
		"a process":         {said("GenServer #PID<0.212.0> sent #Reference<0.1.2.3>"), said("GenServer #PID<0.98.0> sent #Reference<0.77.41.9>")},
		"a lambda's address": {
			traced("late", "\tat app//a.BTest$$Lambda$406/0x00007fbb480c4930.execute(Unknown Source)\n\tat a.BTest.c(BTest.java:1)"),
			traced("late", "\tat app//a.BTest$$Lambda$391/0x00007f12ab0d1000.execute(Unknown Source)\n\tat a.BTest.c(BTest.java:1)"),
		},
		"Python's port":                {said("cannot bind ('127.0.0.1', 53303)"), said("cannot bind ('127.0.0.1', 57059)")},
		"Python's thread":              {said("<Thread(Thread-2, stopped 140112025130688)>"), said("<Thread(Thread-7, stopped 139900011223344)>")},
		"Python's time":                {said("stale: datetime.datetime(2026, 3, 1, 9, 0, 46, 105)"), said("stale: datetime.datetime(2026, 4, 2, 19, 5, 1, 7)")},
		"a process's id":               {said("child process 812 died"), said("child process 40077 died")},
		"another agent":                {said("open /var/lib/jenkins/workspace/shop_PR-12/a.json: busy"), said("open /opt/runner/_work/shop/a.json: busy")},
		"a logger's call":              {sourced(said("a_test.go:3: 09:00:01 dialling\n"+late), "a_test.go:3", `s.logger.Error("dialling")`), said(late)},
		"one line number in two files": {inTwoFiles(3), inTwoFiles(8)},
		"a sanitizer":                  {said("==4121==ERROR: LeakSanitizer: leaks"), said("==77==ERROR: LeakSanitizer: leaks")},
		"a pool's thread":              {said("in pool-2-thread-11: closed"), said("in pool-14-thread-3: closed")},
		"a worker":                     {said("[gw0] node down"), said("[gw11] node down")},
		"a mock":                       {said("<Mock id='140233'> not called"), said("<Mock id='139872'> not called")},
		"a PHP object":                 {said("Cart Object #312 is closed"), said("Cart Object #87 is closed")},
		"a checkout":                   {said("open /home/ci/work/shop/shop/cart.json: busy"), said("open /Users/dev/shop/cart.json: busy")},
		"a C# line":                    {said("Cart.cs(12,5): closed"), said("Cart.cs(40,9): closed")},
		"a type's package":             {said("asyncio.exceptions.TimeoutError: no leader"), said("TimeoutError: no leader")},
		"a thread dump":                {said("no leader\n\"main\" prio=5 tid=1 runnable\nx"), said("no leader\n\"io-7\" daemon prio=5 tid=40 waiting\ny")},
		"unrelated output":             {traced("the cart is closed", "seeding 14 rows"), traced("the cart is closed", "cache warm")},
		"a time limit": {
			traced("test timed out after 1000 milliseconds", "\tat shop.Io.read(Io.java:3)\n\tat shop.CartTest.adds(CartTest.java:9)"),
			traced("test timed out after 1000 milliseconds", "\tat shop.Db.open(Db.java:8)\n\tat shop.CartTest.adds(CartTest.java:9)"),
		},
	} {
		assert.True(t, symptom.Sign(pair[0]).Same(symptom.Sign(pair[1])), "%s:\n%+v\n%+v", name, patterns(pair[0]), patterns(pair[1]))
	}
}

func patterns(r evidence.Result) (all []evidence.Pattern) {
	for _, f := range symptom.Faults(r) {
		all = append(all, f.Pattern())
	}
	return all
}

func TestTwoFailuresAreToldApart(t *testing.T) {
	steps := func(word string) string {
		var lines strings.Builder
		for i := range 150 {
			fmt.Fprintf(&lines, "cart_test.go:5: %s step %d\n", word, i)
		}
		return lines.String()
	}
	python := func(line string) evidence.Result {
		return traced("AssertionError", "Traceback (most recent call last):\n  File \"tests/test_a.py\", line 3, in test_a\n    "+line+"\nAssertionError")
	}
	group := func(member string) evidence.Result {
		return traced("ExceptionGroup: unhandled errors", "  + Exception Group Traceback (most recent call last):\n"+
			"  | ExceptionGroup: unhandled errors\n  +-+---------------- 1 ----------------\n    | "+member+"\n    +------------------------------------")
	}
	chain := func(cause string) evidence.Result {
		return traced("AssertionError", strings.Replace(python("f()").Stack, "AssertionError", cause, 1)+
			"\n\nThe above exception was the direct cause of the following exception:\n\n"+python("g()").Stack)
	}
	wrapped := func(causes string) evidence.Result {
		return traced("checkout failed", "\tat a.Shop.pay(Shop.java:1)\n\tat a.Shop.buy(Shop.java:2)\n\tat a.ShopTest.buys(ShopTest.java:3)\n"+causes)
	}
	helper := traced("java.lang.AssertionError", "\tat shop.CartTest.check(CartTest.java:30)\n\tat shop.CartTest.adds(CartTest.java:9)")
	for name, pair := range map[string][2]evidence.Result{
		"the next assertion":       {sourced(boolean, "a.test.js:4", "expect(inTime).toBe(true);"), sourced(boolean, "a.test.js:4", "expect(paid).toBe(true);")},
		"a helper's caller":        {sourced(helper, "shop/CartTest.java:9", "check(first);"), sourced(helper, "shop/CartTest.java:9", "check(second);")},
		"the same line again":      {pytestReport("", "assert code == 200"), pytestReport("        assert code == 200\n", "assert code == 200")},
		"a line that Python shows": {python("assert paid"), python("assert shipped")},
		"another locator":          {click("locator('#coupon')", 0), click("getByRole('button')", 0)},
		"a step":                   {said("function timed out\nStep: Given a cart"), said("function timed out\nStep: When it is paid")},
		"the diff":                 {vitest("- total: 4\n+ total: 5", 3), vitest("- name: a\n+ name: b", 3)},
		"a panic's text":           {rust(1, 6, "lock held"), rust(1, 6, "total is wrong")},
		"a second failure":         {several("lock held"), several("lock held", "total is wrong")},
		"a second t.Error":         {said("a_test.go:9: lock held"), said("a_test.go:9: lock held\na_test.go:12: total is wrong")},
		"an error deep in steps":   {said(steps("up") + "cart_test.go:9: late\n" + steps("down")), said(steps("up") + "cart_test.go:9: wrong\n" + steps("down"))},
		"the end of a long line":   {said(strings.Repeat("ab ", 2000) + "late"), said(strings.Repeat("ab ", 2000) + "wrong")},
		"the error's type":         {traced("closed", "java.io.IOException: closed\n\tat a.B.c(B.java:1)"), traced("closed", "java.lang.IllegalStateException: closed\n\tat a.B.c(B.java:1)")},
		"output of a bare exit":    {traced("exited with error code 1", "lock held"), traced("exited with error code 1", "total is wrong")},
		"a group's member":         {group("ConnectionResetError: peer reset"), group("KeyError: 'price'")},
		"Python's cause":           {chain("ConnectionResetError: peer reset"), chain("KeyError: 'price'")},
		"a cause's place":          {wrapped("Caused by: a.GoneException: no value\n\tat a.Shop.cache(Shop.java:6)"), wrapped("Caused by: a.GoneException: no value\n\tat a.Shop.ledger(Shop.java:7)")},
		"a cause's detail":         {wrapped("Caused by: a.SQLException: aborted\n  Detail: deadlock"), wrapped("Caused by: a.SQLException: aborted\n  Detail: no column")},
		"a middle cause":           {wrapped("Caused by: a.CacheException\nCaused by: a.TimeoutException"), wrapped("Caused by: a.AuthException\nCaused by: a.TimeoutException")},
		"a helper's error":         {sourced(said("a_test.go:9: late\na_test.go:12: WARNING out of balance"), "a_test.go:12", `noErr(t, fmt.Errorf("%s", level))`), said("a_test.go:9: late")},
		"an element gone":          {click("getByRole('button')\n    - locator resolved to <button>", 0), click("getByRole('button')", 0)},
		"its obstacle":             {click("a\n    - <div> intercepts pointer events", 0), click("a\n    - element is not enabled", 0)},
		"a locator's id":           {click(`locator('[data-row-id="7"]')`, 0), click(`locator('[data-row-id="8"]')`, 0)},
		"an id in a diff":          {said("differs\n+ \"userId\": 41,"), said("differs\n+ \"userId\": 0,")},
		"a count":                  {said("failed to process 1 orders"), said("failed to process 5000 orders")},
		"a day":                    {said("assert '2026-03-02' == '2026-03-01'"), said("assert '2026-07-09' == '2026-03-01'")},
		"a clock's zero":           {said("paid at 2026-03-02T09:00:00Z"), said("paid at 0001-01-01T00:00:00Z")},
		"a URL's path":             {said("GET /home/cart returned 500"), said("GET /home/checkout returned 500")},
		"flags":                    {said("flags are 0x00000001"), said("flags are 0xffffffff")},
		"a temporary file":         {said("open /tmp/T1/001/lock: gone"), said("open /tmp/T2/001/ledger: gone")},
		"a table's row":            {said("receipt differs:\n| tea | 2 |"), said("receipt differs:\n| tea | 900 |")},
		"a compared log":           {said("unexpected warnings:\nWARN slow disk"), said("unexpected warnings:\nWARN out of balance")},
		"a long statement":         {sourced(python("assert ("), "tests/test_a.py:3", "assert ( a )"), sourced(python("assert ("), "tests/test_a.py:3", "assert ( b )")},
		"a large amount":           {said("balance 99999999"), said("balance 10000000")},
		"an amount in JSON":        {said(`got {"total":100}`), said(`got {"total":250}`)},
		"an amount after a colon":  {said("got {total:1000}"), said("got {total:2500}")},
		"a hyphenated count":       {said("retry-count: 5"), said("retry-count: 9")},
		"another file":             {said("open /home/ci/shop/a.json: busy"), said("open /home/ci/shop/b.json: busy")},
		"an error that has a time": {sourced(said("a_test.go:9: lock held\na_test.go:12: 09:00:01 was late"), "a_test.go:12", `t.Errorf("%v was late", at)`), said("a_test.go:9: lock held")},
		"only a title for message": {
			{Test: evidence.Test{Name: "cart › pays"}, Message: "cart.spec.ts:3:5 pays", Stack: "Error: no toast"},
			{Test: evidence.Test{Name: "cart › pays"}, Message: "cart.spec.ts:3:5 pays", Stack: "Error: no total"},
		},
	} {
		a, b := symptom.Sign(pair[0]), symptom.Sign(pair[1])
		assert.NotZero(t, a, name)
		assert.NotEqual(t, a.Exact, b.Exact, name)
		assert.NotEqual(t, patterns(pair[0]), patterns(pair[1]), name)
	}
}

func TestAGenericFailureNeedsItsAssertion(t *testing.T) {
	ginkgo := traced("Expected\n    <bool>: false\nto be true", "[FAILED] Expected\n    <bool>: false\nto be true\nIn [It] at: /src/a_test.go:15 @ 03/01/26 09:00:01.059")
	for place, r := range map[string]evidence.Result{"a.test.js:4": boolean, "/src/a_test.go:15": ginkgo} {
		assert.Zero(t, symptom.Sign(r), place)
		require.Len(t, symptom.Sites(r), 1)
		assert.Equal(t, place, symptom.Sites(r)[0].Place())
		assert.NotZero(t, symptom.Sign(sourced(r, place, "check(ok)")), place)
	}
	assert.Zero(t, symptom.Sign(several("lock held", "Failed")), "one generic failure among several")
}

func TestEachErrorOfAGoTestIsAFault(t *testing.T) {
	r := said("a_test.go:5: starting\na_test.go:9: lock held\n    by worker\na_test.go:12: total is wrong")
	assert.Len(t, symptom.Faults(r), 1, "without the source, any of them may be the error")

	r.Source = map[string]string{"a_test.go:5": `t.Logf("starting: %s", err.Error())`, "a_test.go:9": `t.Error(held)`, "a_test.go:12": `t.Fatal(wrong)`}
	faults := symptom.Faults(r)
	require.Len(t, faults, 2)
	assert.Equal(t, evidence.Pattern{Text: "a_test.go: lock held\nby worker", At: []string{"a_test.go"}, Assertion: "t.Error(held)"}, faults[0].Pattern())
	assert.Equal(t, "a_test.go:12: total is wrong", faults[1].Message)
	assert.False(t, faults[0].Cut)

	assert.True(t, symptom.Faults(said("a_test.go:9: lock held\n…\n" + goLog("log.go:3", 2)))[0].Cut)
}

func TestAHeadlineIsTheErrorItself(t *testing.T) {
	const testify = "a_test.go:38: \n\tError Trace:\t/ci/a_test.go:38\n\tError:      \tNot equal: \n\t            \texpected: 3\n\tTest:       \tTestPay"
	assert.Equal(t, "Error: Not equal: expected: 3", symptom.Headline(testify))
	assert.Equal(t, "a_test.go:9: late", symptom.Headline(goLog("log.go:3", 20)+"a_test.go:9: late"))
}

func TestANameLosesOnlyItsAddresses(t *testing.T) {
	for name, want := range map[string]string{
		"is expected to eq #<Cart:0x00007fe6a65f9eb8 @n=1>": "is expected to eq #<Cart:<id> @n=1>",
		"test_a[<Cart object at 0x7f3a2c1d9e50>]":           "test_a[<Cart object at <id>>]",
		"adds[1: shop.Cart@1b6d3586, [B@7d50f2a]":           "adds[1: shop.Cart@<id>, [B@<id>]",
		"TestAdd/&{0xc000012345}":                           "TestAdd/&{<id>}",
		"stops #PID<0.212.0>":                               "stops #PID<id>",
		"TestParse/0xdeadbeef00":                            "TestParse/0xdeadbeef00",
		"mails Ann@facade.example":                          "mails Ann@facade.example",
		"pins module@1a2b3c4":                               "pins module@1a2b3c4",
	} {
		assert.Equal(t, want, symptom.MaskName(name))
		assert.Equal(t, want, symptom.MaskName(want))
	}
}
