package testsource_test

import (
	"maps"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"

	"github.com/flakewarden/flakewarden/internal/testsource"
)

func TestTraced(t *testing.T) {
	fsys := fstest.MapFS{
		"go.mod":     {Data: []byte("module example.com/shop\n")},
		"api/go.mod": {Data: []byte("module example.com/api\n")},
	}
	for _, name := range []string{
		"cart_test.go", "cart/cart_test.go", "api/cart/cart_test.go", "mail/mail_test.go", "check/check.go",
		"a/src/test/java/com/shop/CartTest.java", "a/src/test/java/com/shop/Checks.java",
		"b/src/test/java/com/shop/MailTest.java", "b/src/test/java/com/shop/Checks.java", "k/src/test/PayTest.kt",
		"conftest.py", "billing/tests/conftest.py", "billing/tests/test_api.py", "search/tests/test_api.py",
		"billing/tests/test_tax.py", "web/src/util.js", "web/node_modules/x/index.js",
	} {
		fsys[name] = &fstest.MapFile{}
	}
	ix := testsource.NewIndex(fsys, slices.Sorted(maps.Keys(fsys)))
	for _, tc := range []struct{ suite, name, want string }{
		{"example.com/shop", "cart_test.go", "cart_test.go"},
		{"example.com/shop/cart", "cart_test.go", "cart/cart_test.go"},
		{"example.com/api/cart", "cart_test.go", "api/cart/cart_test.go"},
		{"example.com/api/cart", "example.com/api/cart/cart_test.go", "api/cart/cart_test.go"},
		{"example.com/shop/cart", "check.go", "check/check.go"},
		{"example.com/shop/cart", "mail_test.go", ""},
		{"api/cart", "cart_test.go", "api/cart/cart_test.go"},
		{"cart", "cart_test.go", ""},
		{"example.com/other", "cart_test.go", ""},
		{"example.com/shop/cart", "/home/ci/shop/cart/cart_test.go", "cart/cart_test.go"},
		{"example.com/api/cart", `D:\a\shop\api\cart\cart_test.go`, "api/cart/cart_test.go"},
		{"example.com/api/cart", "/src/cart/cart_test.go", "api/cart/cart_test.go"},
		{"com.shop.CartTest", "com/shop/CartTest.java", "a/src/test/java/com/shop/CartTest.java"},
		{"com.shop.MailTest", "com/shop/Checks.java", "b/src/test/java/com/shop/Checks.java"},
		{"com.shop.OtherTest", "com/shop/Checks.java", ""},
		{"com.shop.CartTest", "org/shop/MailTest.java", ""},
		{"com.shop.PayTest", "com/shop/PayTest.kt", "k/src/test/PayTest.kt"},
		{"tests.test_tax", "tests/test_tax.py", "billing/tests/test_tax.py"},
		{"tests.test_tax", "tests/test_api.py", "billing/tests/test_api.py"},
		{"tests.test_api", "tests/test_api.py", ""},
		{"search.tests.test_api", "tests/test_api.py", "search/tests/test_api.py"},
		{"", "/app/tests/conftest.py", "billing/tests/conftest.py"},
		{"", "/app/conftest.py", "conftest.py"},
		{"", "/app/tests/test_api.py", ""},
		{"test_tax", "/app/test_tax.py", "billing/tests/test_tax.py"},
		{"", "../src/util.js", "web/src/util.js"},
		{"", "/opt/tool/util.js", ""},
		{"", "web/node_modules/x/index.js", ""},
	} {
		got, found := ix.Traced(tc.suite, tc.name)
		assert.Equal(t, tc.want, got, "%s in %s", tc.name, tc.suite)
		assert.Equal(t, tc.want != "", found)
	}
}
