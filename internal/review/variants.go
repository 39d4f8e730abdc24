package review

import (
	"fmt"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
)

// Outgrown returns a sentence on a quarantine from before the test had its variant, as when a project
// gains a second target framework, or "". It goes by what [Session.Quarantines] has read.
func (s *Session) Outgrown(test evidence.Test) string {
	if test.Variant == "" || len(s.live[test]) > 0 {
		return ""
	}
	wider := test
	wider.Variant = test.Variant[:max(strings.LastIndexByte(test.Variant, '/'), 0)]
	for _, q := range s.live[wider] {
		if q.Live(s.run.Time) {
			return fmt.Sprintf("Quarantine %s is for this test without its variant, which has a history of its own, and "+
				`so does not apply. If it is flaky in this variant, run "flakewarden quarantine add" for it.`, q.ID())
		}
	}
	return ""
}
