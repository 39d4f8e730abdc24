package intake

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/symptom"
)

// In these files, "«text»" ends each line that is asked about.
var annotatedFiles = map[string]string{
	"cart_test.go": `package cart

func TestPay(t *testing.T) {
	if err := pay(); err != nil {«if err := pay(); err != nil {»
		t.Fatal(err)«t.Fatal(err)»
	} else if late() {«if err := pay(); err != nil { } else if late() {»
		// t.Fatal(err)
		/*
		t.Fatal(err)
		*/
		t.Fatal(err) // once more (it's late«t.Fatal(err) #2»
	}
	t.Run("by card", func(t *testing.T) {
		t.Fatal(err)«t.Fatal(err)»
	})
	want := ` + "`" + `
t.Fatal(err) \` + "`" + `
again:
	eventually(func() {
		t.Fatal(err)«t.Fatal(err) #3»
	})
	t.Errorf("got   %s (from http://shop",«t.Errorf("got %s (from http://shop", got)»

		// the reply
		got)
	count++«count++»
	t.Log(total)«t.Log(total); t.Fail()»
	t.Fail()
	check(a &&«check(a && b)»
		b)
«»
	// a comment«»
}«func TestPay(t *testing.T) { }»

func TestRefund(t *testing.T) {
	t.Fatal(err)«t.Fatal(err)»
}`,
	"test_cart.py": `class TestCart:
    def test_pay(
        self,
    ):
        """Pays.
assert code == 200
        """
        assert code == 200«assert code == 200»
        with shop("#1"):«with shop("#1"):»
            assert code  ==  200  # again«assert code == 200 #2»
        assert total // 2 == \«assert total // 2 == \ 4»
            4
        assert («assert ( a == b )»
            a == b
        )«assert ( a == b )»
        assert («assert ( a == c )»
            a == c
        )

    @slow
    async def test_refund(self):
        assert code == 200«assert code == 200»

if linux:
    def test_a():
        assert code == 200«assert code == 200»
    def test_b():
        assert code == 200«assert code == 200»`,
	"cart.test.ts": `describe('cart', () => {
  it('pays', async () => {«it('pays', async () => {»
    expect(«expect( total, ).toBe(3);»
      total,
    ).toBe(3);«expect( total, ).toBe(3);»
    expect(url).toMatch(/https:\/\/\(/);«expect(url).toMatch(/https:\/\/\(/);»
    await request(app)«await request(app) .expect(200) .expect('paid');»
      .expect(200)«await request(app) .expect(200)»
      .expect('paid');«await request(app) .expect(200) .expect('paid');»
    await test.step('first', async () => {
      expect(ok).toBe(true);«expect(ok).toBe(true);»
    });
    await test.step('second', async () => {
      expect(ok).toBe(true);«expect(ok).toBe(true); #2»
    });
    expect(() => {«expect(() => { a(); b(); c(); d(); e();»
      a();
      b();
      c();
      d();
      e();
    }).toThrow();«expect(() => { a(); d(); e(); }).toThrow();»
  });
  ownKindOfTest('refunds', () => {
    expect(ok).toBe(true);«expect(ok).toBe(true);»
  });
  [1, 2].forEach((n) => {
    it.each([
      n,
    ])('adds', () => {
      expect(ok).toBe(true);«expect(ok).toBe(true);»
    });
    test('removes', () => {
      expect(ok).toBe(true);«expect(ok).toBe(true);»
    });
  });
});`,
	"CartTests.cs": `namespace Shop
{
    public class CartTests
    {
        [Fact]
        public void Pays()
        {
            Assert.True(paid);«Assert.True(paid);»
#if DEBUG
            Assert.True(paid);«Assert.True(paid); #2»
#endif
        }

        public void Refunds()
        {
            Assert.True(paid);«Assert.True(paid);»
        }
    }
}`,
	"cart_spec.rb": `RSpec.describe Cart do
  context "when empty" do
    it "pays" do
      expect(cart).to be_paid«expect(cart).to be_paid»
      items.each do |item|«items.each do |item|»
        expect(cart).to be_paid«expect(cart).to be_paid #2»
      end
    end
    it do
      expect(cart).to be_paid«expect(cart).to be_paid»
    end
  end
end`,
	"cart.rs": `mod tests {
    fn pays<'a>(cart: &'a Cart) {
        assert!(paid);«assert!(paid);»
    }
    fn refunds<'a>() {
        assert!(paid);«assert!(paid);»
        assert!(paid);«assert!(paid); #2»
    }
}`,
}

// unannotate returns the plain file, and the wanted texts by line.
func unannotate(annotated string) (content string, want map[int]string) {
	want = map[int]string{}
	lines := strings.Split(annotated, "\n")
	for i, line := range lines {
		if code, text, asked := strings.Cut(line, "«"); asked {
			lines[i], want[i+1] = code, strings.TrimSuffix(text, "»")
		}
	}
	return strings.Join(lines, "\n"), want
}

func failureAt(file string, line int) evidence.Result {
	return evidence.Result{Outcome: evidence.Fail, Message: "wrong total", Stack: fmt.Sprintf("at pay (%s:%d:1)", file, line)}
}

func prepared(t testing.TB, content string, results ...evidence.Result) []evidence.Result {
	t.Helper()
	withSource := options
	withSource.Source = func(evidence.Test, string) []byte { return []byte(content) }
	run, err := Prepare(evidence.Run{Results: results}, withSource)
	require.NoError(t, err)
	again, err := Prepare(run, withSource)
	require.NoError(t, err)
	require.Equal(t, run, again, "preparing again")
	return run.Results
}

func textAt(t testing.TB, file, content string, line int) string {
	t.Helper()
	return prepared(t, content, failureAt(file, line))[0].Source[fmt.Sprintf("%s:%d", file, line)]
}

func TestTheTextOfAStatement(t *testing.T) {
	for file, annotated := range annotatedFiles {
		content, want := unannotate(annotated)
		windows := strings.ReplaceAll(content, "\n", "\r\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
		require.NoError(t, err)
		want[9999] = ""
		for line, text := range want {
			for _, saved := range []string{content, "\ufeff" + windows, wide} {
				if !assert.Equal(t, text, textAt(t, file, saved, line), "%s:%d", file, line) {
					break
				}
			}
		}
	}
}

func TestEditsAboveAStatementLeaveItsText(t *testing.T) {
	const test = "def test_pay():\n%s    assert code == 200\n%[1]s    assert code == 200\n"
	const other = "def test_other():\n    assert code == 200\n\n"
	assert.Equal(t, "assert code == 200 #2", textAt(t, "test_cart.py", fmt.Sprintf(test, ""), 3))
	edited := other + fmt.Sprintf(test, "# assert code == 200\n\n    assert code == 201\n")
	assert.Equal(t, "assert code == 200", textAt(t, "test_cart.py", edited, 8))
	assert.Equal(t, "assert code == 200 #2", textAt(t, "test_cart.py", edited, 12))
}

func TestSourceIsRedactedAndBounded(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2", 9)
	long := "check(" + strings.Repeat("word, ", 200) + ")"
	content := fmt.Sprintf("login(%q)\nlogin(%q)\n%s\n%[3]s\n", secret, secret+"c3", long)
	assert.Equal(t, `login("[REDACTED]")`, textAt(t, "a.js", content, 1))
	assert.Equal(t, `login("[REDACTED]") #2`, textAt(t, "a.js", content, 2))
	first := textAt(t, "a.js", content, 3)
	assert.Len(t, first, maxStatement)
	assert.Equal(t, first+" #2", textAt(t, "a.js", content, 4))

	given := map[string]string{"a.js:1": " login(\n" + secret + ") ", "a.js:2": long, "a.js:3": " ", secret + ":1": "x"}
	failure, pass, crowded := failureAt("a.js", 1), evidence.Result{Outcome: evidence.Pass, Source: given}, failureAt("a.js", 1)
	failure.Source, crowded.Source = maps.Clone(given), map[string]string{}
	for i := range 2 * maxPlaces {
		crowded.Source[fmt.Sprint("a.js:", i)] = "x"
	}
	got := prepared(t, "other()", failure, pass, crowded)
	assert.Equal(t, map[string]string{"a.js:1": "login( [REDACTED])", "a.js:2": first, "[REDACTED]:1": "x"}, got[0].Source)
	assert.Equal(t, given, failure.Source, "the caller's map")
	assert.Nil(t, got[1].Source)
	assert.Len(t, got[2].Source, maxPlaces)
}

func TestFailuresThatSayTheSameAreSignedEachWithItsSource(t *testing.T) {
	one, other := failureAt("a.test.js", 1), failureAt("a.test.js", 1)
	other.Source = map[string]string{"a.test.js:1": "expect(tax)"}
	got := prepared(t, "expect(total)", one, other)
	assert.NotEqual(t, got[0].Signature, got[1].Signature)
	assert.Equal(t, symptom.Sign(got[1]), got[1].Signature)
}

func TestAFileIsAskedForOnceAndOnlyForAFailure(t *testing.T) {
	var asked []string
	counting := options
	counting.Source = func(test evidence.Test, file string) []byte {
		asked = append(asked, test.Suite+" "+file)
		if file == "gone.js" {
			return nil
		}
		return []byte(test.Suite + "()")
	}
	results := []evidence.Result{{Outcome: evidence.Pass, Stack: "at pay (green.js:1:1)"}}
	for i := range 20_000 {
		r := failureAt([]string{"a.js", "a.js", "gone.js"}[i%3], 1)
		r.Test = evidence.Test{Suite: []string{"cart", "mail", "mail"}[i%3], Name: fmt.Sprint(i)}
		results = append(results, r)
	}
	run, err := Prepare(evidence.Run{Results: results}, counting)
	require.NoError(t, err)
	assert.Equal(t, []string{"cart a.js", "mail a.js", "mail gone.js"}, slices.Sorted(slices.Values(asked)))
	assert.Equal(t, map[string]string{"a.js:1": "mail()"}, run.Results[len(results)-1].Source)
}

func FuzzSource(f *testing.F) {
	for _, annotated := range annotatedFiles {
		content, _ := unannotate(annotated)
		f.Add(content, uint8(5))
	}
	f.Add("Cookie: a=b\nCookie: a=b", uint8(2))
	f.Fuzz(func(t *testing.T, content string, line uint8) {
		for _, file := range []string{"a.js", "a.rb"} {
			assert.LessOrEqual(t, len(textAt(t, file, content, int(line))), maxStatement+len(" #255"))
		}
	})
}
