package quarantinefile_test

import (
	"fmt"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/adapters/quarantinefile"
)

// An entry that breaks a limit does not count, and the others still do.
func ExampleRead() {
	const file = `quarantines:
  - {suite: cart, name: TestTotal, signature: 9f2c, approved_by: a@example.com,
     approved_at: 2026-03-01, expires: 2026-03-15}
  - {suite: cart, name: TestTax, signature: 41d0, approved_at: 2026-03-01, expires: 2026-03-15}
`
	quarantines, err := quarantinefile.Read(strings.NewReader(file))
	for _, q := range quarantines {
		fmt.Println(q.Test, "until", q.Expires.Format(time.DateOnly))
	}
	fmt.Println(err)
	// Output:
	// cart TestTotal until 2026-03-15
	// .flakewarden-quarantine.yaml: entry 2 (cart TestTax) does not count: it does not say who approved it
}
