package evidence_test

import (
	"fmt"

	"github.com/flakewarden/flakewarden/evidence"
)

// A run holds every attempt. Tell it how the test command ended, so that lost tests show.
func ExampleRun_NoteExitStatus() {
	test := evidence.Test{Suite: "cart", Name: "TestTotal"}
	run := evidence.Run{Commit: "3aae555", Branch: "main", Results: []evidence.Result{
		{Test: test, Outcome: evidence.Fail, Message: "no reply from the queue", Retried: true},
		{Test: test, Outcome: evidence.Pass},
	}}
	run.NoteExitStatus(2)
	fmt.Println(run.Failed(), run.Counts().Attempts)
	fmt.Println(run.Incomplete)
	// Output:
	// [cart TestTotal] 2
	// the test command exited with status 2, and no failed test explains that
}
