package repair_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/flakewarden/flakewarden/route/repair"
)

func page(html string) repair.Page {
	p, err := repair.ReadPage(strings.NewReader(html))
	if err != nil {
		log.Fatal(err)
	}
	return p
}

// A button got a new id, so the test gets a new selector.
func ExampleFollowSelector() {
	before := page(`<form><input name="card"><button id="pay" type="submit">Pay now</button></form>`)
	after := page(`<form><input name="card"><button id="checkout" type="submit">Pay now</button></form>`)
	selection, err := repair.FollowSelector("#pay", before, after)
	if err != nil {
		log.Fatal(err)
	}
	diff, err := selection.Diff("pay.spec.ts", strings.NewReader("await page.locator('#pay').click();\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(selection.Fate)
	fmt.Print(diff)
	// Output:
	// renamed
	// --- a/pay.spec.ts
	// +++ b/pay.spec.ts
	// @@ -1 +1 @@
	// -await page.locator('#pay').click();
	// +await page.locator('#checkout').click();
}

// An element that is gone is a real defect, and gets no repair.
func ExampleFollowSelector_removed() {
	before := page(`<form><input name="card"><button id="pay" type="submit">Pay now</button></form>`)
	after := page(`<form><input name="card"></form>`)
	selection, err := repair.FollowSelector("#pay", before, after)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: %s\n", selection.Fate, selection.Reason)
	// Output: removed: the element is gone, so there is no repair
}
