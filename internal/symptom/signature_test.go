package symptom_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

const (
	goTrace = `goroutine 7 [running]:
testing.tRunner.func1.2({0x5a0, 0x6b0})
	/usr/local/go/src/testing/testing.go:1631 +0x24a
panic({0x5a0?, 0x6b0?})
	/usr/local/go/src/runtime/panic.go:770 +0x132
example.com/shop/cart.(*Cart).Add(0xc000012345, {0x1, 0x2})
	/src/shop/cart/add.go:17 +0x1d
example.com/shop/cart.TestAdd.func1(0xc000012345)
	/src/shop/cart/add_test.go:17 +0x4f
`
	jvmTrace = `java.lang.IllegalStateException: closed
	at java.base/java.util.Objects.requireNonNull(Objects.java:233)
	at app//com.shop.Cart.lambda$add$0(Cart.java:17)
	at com.shop.CartTest.adds(CartTest.java:17)
	at jdk.internal.reflect.NativeMethodAccessorImpl.invoke0(Native Method)
	at org.junit.runners.ParentRunner.run(ParentRunner.java:413)
`
	pythonTrace = `Traceback (most recent call last):
  File "/src/tests/test_cart.py", line 17, in test_add
    cart.add(item)
  File "/src/shop/cart.py", line 17, in add
    return json.loads(text)
  File "/usr/lib/python3.11/json/__init__.py", line 346, in loads
    return _default_decoder.decode(s)
ValueError: no items
`
	pytestTrace = `tests/test_cart.py:17: in test_add
    cart.add(item)
shop/cart.py:17: in add
    raise ValueError("no items")
E   ValueError: no items
`
	nodeTrace = `TypeError: items is not iterable
    at Cart.add (/src/shop/cart.js:17:5)
    at new Promise (<anonymous>)
    at /src/shop/cart.test.js:17:9
    at async run (/src/node_modules/jest-circus/build/run.js:252:3)
    at process.processTicksAndRejections (node:internal/process/task_queues:95:5)
`
	dotnetTrace = `   at System.Linq.Enumerable.First[TSource](IEnumerable` + "`" + `1 source)
   at Shop.Cart.Add(Item item) in C:\src\Shop\Cart.cs:line 17
   at Shop.Tests.CartTests.Adds()
`
)

func TestFramesAreTheProjectsOwnInnermostFirst(t *testing.T) {
	for trace, want := range map[string][]symptom.Frame{
		goTrace:     {{"example.com/shop/cart.(*Cart).Add", "/src/shop/cart/add.go", 17}, {"example.com/shop/cart.TestAdd.func1", "/src/shop/cart/add_test.go", 17}},
		jvmTrace:    {{"com.shop.Cart.lambda$add$0", "com/shop/Cart.java", 17}, {"com.shop.CartTest.adds", "com/shop/CartTest.java", 17}},
		pythonTrace: {{"add", "/src/shop/cart.py", 17}, {"test_add", "/src/tests/test_cart.py", 17}},
		pytestTrace: {{"add", "shop/cart.py", 17}, {"test_add", "tests/test_cart.py", 17}},
		nodeTrace:   {{"Cart.add", "/src/shop/cart.js", 17}, {"", "/src/shop/cart.test.js", 17}},
		dotnetTrace: {{"Shop.Cart.Add", "C:/src/Shop/Cart.cs", 17}, {"Shop.Tests.CartTests.Adds", "", 0}},

		"    add_test.go:17: got 1, want 2": {{"", "add_test.go", 17}},
	} {
		assert.Empty(t, cmp.Diff(want, symptom.Frames(trace)), trace)
	}
}

func TestASignatureIgnoresLinesAndCheckoutsButNotFunctions(t *testing.T) {
	moved := strings.NewReplacer("17", "204", "/src/", "/home/ci/build/", "0xc000012345", "0xc0009ffff8", "goroutine 7", "goroutine 31", "$0", "$3")
	renamed := strings.NewReplacer("Add", "Remove", "add", "remove")
	for _, trace := range []string{goTrace, jvmTrace, pythonTrace, pytestTrace, nodeTrace, dotnetTrace} {
		for _, message := range []string{"", "the cart is closed"} {
			signature := symptom.Sign(evidence.Result{Message: message, Stack: trace})
			assert.True(t, signature.Same(symptom.Sign(evidence.Result{Message: message, Stack: moved.Replace(trace)})), trace)
			assert.False(t, signature.Alike(symptom.Sign(evidence.Result{Message: message, Stack: renamed.Replace(trace)})), trace)
		}
	}
}

func TestASignatureIgnoresWhatVaries(t *testing.T) {
	for _, pair := range [][2]string{
		{"dial tcp 127.0.0.1:43211: refused", "dial tcp 10.2.0.14:5001: refused"},
		{"listen tcp [::1]:8080: in use", "listen tcp [::1]:41234: in use"},
		{"listen tcp :8080: in use", "listen tcp :41234: in use"},
		{"GET http://localhost:3000/a failed", "GET http://localhost:52311/a failed"},
		{"cannot reach db:5432", "cannot reach db:49153"},
		{"port 8080 is taken", "port 39021 is taken"},
		{"order 0b1f8c1e-9a55-4c1d-8a52-3f7f2d9f0c11 is missing", "order 7C9E6679-7425-40DE-944B-E07FC1F90AE7 is missing"},
		{"no row with id=17", "no row with id=40211"},
		{"no row with user_id: 17", "no row with user_id: 3"},
		{"request 9f8e7d6c5b4a lost", "request 00ab12cd34ef lost"},
		{"Cart@1b6d3586 is closed", "Cart@7d50f2a is closed"},
		{"<Cart object at 0x7f3a2c1d9e50> is closed", "<Cart object at 0x10b2f4d90> is closed"},
		{"expired at 2026-03-01T09:00:00.123Z", "expired at 2026-11-21T17:45:09+01:00"},
		{"expired at 2026-03-01 09:00:00.5 +0000 UTC m=+0.01", "expired at 2026-04-02 19:10:07.25 +0000 UTC m=+3.2"},
		{"expired Mon Mar 2 09:00:00", "expired Tue Apr 14 23:59:01"},
		{"gave up after 2.003s", "gave up after 1m30s"},
		{"gave up after 5001 ms", "gave up after 4998 ms"},
		{"open /tmp/TestSave123456/001/cart.db: busy", "open /tmp/TestSave98/002/cart.db: busy"},
		{"open /var/folders/zz/abc/T/pytest-3/x: busy", "open /tmp/pytest-of-root/pytest-41/x: busy"},
		{`open C:\Users\ci\AppData\Local\Temp\ab12\cart.db: busy`, "open /tmp/tmpq_x7/cart.db: busy"},
		{"cart_test.go:12: the queue is empty", "cart_test.go:340: the queue is empty"},
	} {
		a, b := symptom.Sign(evidence.Result{Message: pair[0]}), symptom.Sign(evidence.Result{Message: pair[1]})
		assert.True(t, a.Same(b) && a.Alike(b), "%q\n%q", symptom.Describe(pair[0], ""), symptom.Describe(pair[1], ""))
	}
}

func TestASignatureKeepsErrorsApart(t *testing.T) {
	const testify = "Error Trace:\t/src/a_test.go:9\nError:\tNot equal:\nexpected: 10\nactual  : "
	for _, tc := range []struct {
		a, b  string
		alike bool
	}{
		{"status 500 from the shop", "status 404 from the shop", true},
		{"got 3, want 4", "got 7, want 4", true},
		{"expected:<1> but was:<0>", "expected:<450> but was:<400>", true},
		{testify + "12", testify + "13", true},
		{`no key "price"`, `no key "name"`, true},
		{"connection refused", "connection reset", false},
		{"KeyError: 'price'", "TypeError: 'price'", false},
		{"open /tmp/a1/cart.db: busy", "open /tmp/a1/cart.db: permission denied", false},
		{"sha256 is wrong", "base64 is wrong", false},
	} {
		a, b := symptom.Sign(evidence.Result{Message: tc.a}), symptom.Sign(evidence.Result{Message: tc.b})
		assert.False(t, a.Same(b), tc.a)
		assert.Equal(t, tc.alike, a.Alike(b), tc.a)
	}
	wrapped := func(cause string) evidence.Signature {
		return symptom.Sign(evidence.Result{Message: "failed to start", Stack: jvmTrace + "Caused by: " + cause})
	}
	assert.False(t, wrapped("java.net.BindException: in use").Alike(wrapped("java.lang.NullPointerException")))
}

func TestAGenericMessageMatchesNothing(t *testing.T) {
	for _, message := range []string{
		"", "Failed", "exit status 1", "expected true", "Test failed.", "assert False", "AssertionError", "a_test.go:9: expected true, got false",
		"java.lang.AssertionError: expected:<true> but was:<false>", "Error Trace:\t/src/a_test.go:9\nError:\tShould be true\nTest:\tTestA",
	} {
		signature := symptom.Sign(evidence.Result{Message: message})
		assert.False(t, signature.Same(signature) || signature.Alike(signature), message)
	}
	assert.NotZero(t, symptom.Sign(evidence.Result{Message: "Failed", Stack: "the queue is empty"}), "the body may say what the message does not")
}

func FuzzSign(f *testing.F) {
	for _, trace := range []string{goTrace, jvmTrace, pythonTrace, pytestTrace, nodeTrace, dotnetTrace} {
		f.Add("open /tmp/a1/b.db at 10.0.0.1:80 after 2s", trace)
	}
	f.Fuzz(func(t *testing.T, message, stack string) {
		signature := symptom.Sign(evidence.Result{Message: message, Stack: stack})
		assert.Equal(t, signature.Exact == "", signature.Loose == "")
		assert.Equal(t, signature, symptom.Sign(evidence.Result{Message: message + "\n", Stack: stack + "\n"}))
		for _, frame := range symptom.Frames(stack) {
			assert.NotZero(t, frame)
		}
	})
}
