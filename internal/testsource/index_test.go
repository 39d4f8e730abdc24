package testsource_test

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testsource"
)

func TestFind(t *testing.T) {
	const java = "class CartTest {\r\n  @Test\r\n  void pays() {\r\n    pay();\r\n  }\r\n}\r\n"
	const rust = "fn saves() {}\nmod tests {\n  #[tokio::test(flavor = \"multi_thread\")]\n  #[ignore]\n  async fn saves() {\n    save()\n  }\n}\n"
	fsys := fstest.MapFS{}
	for name, content := range map[string]string{
		"go.mod":                        "module example.com/shop\n",
		"cart/a_test.go":                "func TestPayTwice(t *testing.T) {}\n",
		"cart/b_test.go":                "package cart\n\nfunc TestPay(t *testing.T) {\n\tpay()\n\n}\n\nfunc other() {}\n",
		"services/api/go.mod":           "module example.com/shop/v2\n",
		"services/api/cart/api_test.go": "func TestPay(t *testing.T) {}\n",
		"a/src/test/java/com/example/CartTest.java": java,
		"b/src/test/java/com/example/CartTest.java": "class CartTest {}\n",
		"py/tests/test_cart.py":                     "class TestCart:\n    def test_pay(\n        self,\n    ):\n        pay()\n\n    def test_other(self): ...\n",
		"web/e2e/cart.spec.ts":                      "test.describe('cart', () => {\n  test('pays (twice)', async () => {\n    pay();\n  });\n});\n",
		"web/node_modules/x/e2e/cart.spec.ts":       "test('pays (twice)', () => {})\n",
		"e2e/depot_test.go":                         "var _ = Describe(\"depot\", func() {\n\tIt(\"saves\", func() {})\n\tIt(\"also saves\", Label(\"slow\"), func() {\n\t\tsave()\n\t})\n\tEntry(\"a row [x]\", 1)\n})\n",
		"crates/depot/Cargo.toml":                   "[package]\r\nversion = \"1.0.0\"\r\n\r\nname = \"the-depot\"\r\n[lib]\r\nname = \"other\"\r\n",
		"crates/depot/src/lib.rs":                   "#[test] fn opens() {}\n",
		"crates/depot/src/main.rs":                  "\n#[test]\nfn opens() {}\n",
		"crates/depot/src/shelf.rs":                 rust,
		"crates/depot/tests/api/main.rs":            "mod shelf;\n",
		"crates/depot/tests/api/shelf/mod.rs":       rust,
		"Shop.Tests/CartTests.cs":                   "public async Task Pays()\n{\n    Pay();\n}\n",
	} {
		fsys[name] = &fstest.MapFile{Data: []byte(content)}
	}
	ix := testsource.NewIndex(fsys, slices.Sorted(maps.Keys(fsys)))
	type place = testsource.Place
	python, script := place{File: "py/tests/test_cart.py", First: 2, Last: 5}, place{File: "web/e2e/cart.spec.ts", First: 2, Last: 4}
	for _, tc := range []struct {
		suite, name, file, stack string
		want                     place
	}{
		{suite: "example.com/shop/cart", name: "TestPay/by_card", want: place{File: "cart/b_test.go", First: 3, Last: 6}},
		{suite: "example.com/shop/v2/cart", name: "TestPay", want: place{File: "services/api/cart/api_test.go", First: 1, Last: 1}},
		{suite: "com.example.CartTest$Inner", name: "pays(int)[1]", want: place{File: "a/src/test/java/com/example/CartTest.java", First: 3, Last: 5}},
		{suite: "com.example.CartTest", name: "inherited"},
		{suite: "tests.test_cart.TestCart", name: "test_pay[a::b]", want: python},
		{name: "tests/test_cart.py::TestCart::test_pay", want: python},
		{suite: "tests.test_cart", want: place{File: "py/tests/test_cart.py", First: 1, Last: 7}},
		{suite: "cart.spec.ts", name: "cart › pays (twice)", want: script},
		{suite: "cart", name: "cart pays (twice)", file: `C:\build\web\e2e\cart.spec.ts`, want: script},
		{suite: "cart", name: "cart pays (twice)", stack: "    at Object.<anonymous> (/build/web/e2e/cart.spec.ts:3:5)", want: script},
		{suite: "Shop.Tests.CartTests", name: "Pays", want: place{File: "Shop.Tests/CartTests.cs", First: 1, Last: 4}},
		{suite: "Depot Suite", name: "[It] depot also saves [slow]", stack: "In [It] at: /ci/e2e/depot_test.go:4 @ 03/01/26", want: place{File: "e2e/depot_test.go", First: 3, Last: 5}},
		{suite: "Depot Suite", name: "[It] depot a row [x]", file: "/ci/e2e/depot_test.go", want: place{File: "e2e/depot_test.go", First: 6, Last: 6}},
		{suite: "the-depot", name: "opens", want: place{File: "crates/depot/src/lib.rs", First: 1, Last: 1}},
		{suite: "the-depot::bin/the-depot", name: "opens", want: place{File: "crates/depot/src/main.rs", First: 3, Last: 3}},
		{suite: "the-depot", name: "shelf::tests::saves", stack: "thread 'x' panicked at src/lib.rs:1:1:", want: place{File: "crates/depot/src/shelf.rs", First: 5, Last: 7}},
		{suite: "the-depot::api", name: "shelf::tests::saves", want: place{File: "crates/depot/tests/api/shelf/mod.rs", First: 5, Last: 7}},
		{suite: "other", name: "tests::saves", stack: "thread 'x' (7) panicked at src/shelf.rs:6:5:", want: place{File: "crates/depot/src/shelf.rs", First: 5, Last: 7}},
		{suite: "other", name: "tests::closes", stack: "thread 'x' panicked at src/shelf.rs:1:1:"},
		{suite: "example.com/other", name: "TestRefund", stack: "b_test.go:4: no refund"},
		{suite: "example.com/other", name: "TestPay", file: "../../untracked.go"},
	} {
		got, found := ix.Find(evidence.Result{Test: evidence.Test{Suite: tc.suite, Name: tc.name}, File: tc.file, Stack: tc.stack})
		assert.Equal(t, tc.want, got, "%s %s", tc.suite, tc.name)
		assert.Equal(t, tc.want.File != "", found)
	}
}
