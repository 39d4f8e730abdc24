package symptom

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheLinesOfEachLanguagesTraces(t *testing.T) {
	for line, want := range map[string]Frame{
		"at app//com.shop.Cart$1.total(Cart.java:7) ~[shop.jar:1]": {"com.shop.Cart$1.total", "com/shop/Cart.java", 7},
		"at shop.CartTest.adds an item(CartTest.kt:7)":             {"shop.CartTest.adds an item", "shop/CartTest.kt", 7},
		"at shop.Cart.total(Native Method)":                        {Function: "shop.Cart.total"},
		`at Shop.Cart.Total(Int32 n) in C:\src\Cart.cs:line 7`:     {"Shop.Cart.Total", "C:/src/Cart.cs", 7},
		"at async Cart.total (file:///src/cart.js:7:1)":            {"Cart.total", "/src/cart.js", 7},
		"at Object.<anonymous> (src/cart.js:7:1)":                  {"", "src/cart.js", 7},
		"at async /src/cart.js:7":                                  {"", "/src/cart.js", 7},
		"at new Promise (<anonymous>)":                             {},
		"❯ total src/cart.ts:7:1":                                  {"total", "src/cart.ts", 7},
		`File "shop/cart.py", line 7, in total`:                    {"total", "shop/cart.py", 7},
		"shop/cart.py:7: in total":                                 {"total", "shop/cart.py", 7},
		"shop/cart.py:7: KeyError":                                 {"", "shop/cart.py", 7},
		"# ./lib/cart.rb:7:in `total'":                             {"total", "./lib/cart.rb", 7},
		"from cart.rb:7:in 'block in <main>'":                      {"", "cart.rb", 7},
		"/src/cart.go:7 +0x1d":                                     {"shop.(*Cart).Total", "/src/cart.go", 7},
		"Error Trace:\tC:/src/cart.go:7":                           {"shop.(*Cart).Total", "C:/src/cart.go", 7},
		"cart_test.go:7: got 3":                                    {"", "cart_test.go", 7},
		"thread 'total' panicked at src/cart.rs:7:1:":              {"", "src/cart.rs", 7},
	} {
		got, ok := parseFrame(line, "shop.(*Cart).Total(0xc000123456)")
		assert.True(t, ok, line)
		assert.Equal(t, want, got, line)
	}
	for _, line := range []string{
		"", "at ", "at least 3 items", "at 12:30 it stopped", "see cart.go:7 for more", "cart.py:7: a warning", "a.rb:7:in '",
	} {
		_, ok := parseFrame(line, "")
		assert.False(t, ok, line)
	}
}

func TestWhichFilesHoldTests(t *testing.T) {
	for _, file := range []string{
		"cart_test.go", "a/test_cart.py", "conftest.py", "cart.spec.ts", "e2e/cart.ts", "Shop.Tests/Cart.cs",
		"CartIT.java", "TestCart.java", "ITestCart.java", "a/CartSpec.scala",
	} {
		assert.True(t, IsTestFile(file), file)
	}
	for _, file := range []string{"", "test", "latest/cart.go", "test_cart.go", "Testament.java", "CartTest.js", "contest.py"} {
		assert.False(t, IsTestFile(file), file)
	}
}

func FuzzAnyLineIsReadWithoutAPanic(f *testing.F) {
	f.Add("at a.B.c(B.java:7)", "a.b()")
	f.Add("a.go:7 +0x1", "created by a.b in goroutine 1")
	f.Fuzz(func(t *testing.T, line, before string) {
		if frame, ok := parseFrame(line, before); !ok {
			assert.Zero(t, frame)
		}
		assert.LessOrEqual(t, len(goHeader(line)), len(line))
	})
}
