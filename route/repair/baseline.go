package repair

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/snapshot/locator"
	"github.com/flakewarden/flakewarden/internal/testsource"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/route"
)

const maxBaseline = 8 << 20

var (
	// actualName matches the names that Playwright, ApprovalTests and Verify give to what a test got.
	actualName = regexp.MustCompile(`(?i)(^|[-._])(?:actual|received)((?:\.\w+)*)$`)
	// baselinePath keeps a report from naming just any file as the one to replace.
	baselinePath = regexp.MustCompile(`(?i)snap|screenshot|baseline|golden|expected|approved|verified`)
)

// baselines proposes what the test got as what it should expect, for each
// snapshot that came out the same, and wrong, in every attempt.
func (r *repository) baselines(c *evidence.Case) (proposals []route.Proposal) {
	failure := c.Failure()
	for _, actual := range failure.Attachments[:min(len(failure.Attachments), maxFiles)] {
		name, ok := r.expectedFile(failure.Attachments, actual)
		if !ok {
			continue
		}
		old, err := testsource.ReadFile(r.root.FS(), name, maxBaseline)
		got := r.actualContent(actual, name)
		differs := func(attempt evidence.Result) bool {
			i := slices.IndexFunc(attempt.Attachments, func(a evidence.Attachment) bool { return a.Name == actual.Name })
			return attempt.Outcome == evidence.Pass || i >= 0 && !bytes.Equal(got, r.actualContent(attempt.Attachments[i], name))
		}
		if err != nil || len(got) == 0 || bytes.Equal(old, got) || slices.ContainsFunc(c.Attempts, differs) {
			continue
		}
		if edit := baselineChange(name, old, got); edit != nil {
			proposals = append(proposals, route.Proposal{
				Kind: route.KindBaseline, Summary: "Accept what the test got as the new " + name + ".", Change: edit,
				Evidence: []string{
					fmt.Sprintf("The test expected %s (%s) and got %s (%s).",
						name, text.Count(len(old), "byte"), cmp.Or(actual.Path, actual.Name), text.Count(len(got), "byte")),
					"Approve only if the difference is intended.",
				},
			})
		}
	}
	return proposals
}

// expectedFile returns the repository's file that the attachment was compared with.
func (r *repository) expectedFile(attachments []evidence.Attachment, actual evidence.Attachment) (string, bool) {
	if !actualName.MatchString(actual.Name) {
		return "", false
	}
	for _, word := range []string{"expected", "approved", "verified"} {
		wanted := actualName.ReplaceAllString(actual.Name, "${1}"+word+"${2}")
		for _, a := range attachments {
			name, inside := r.relative(a.Path)
			// A copy beside the actual file, in the run's output, is not the baseline.
			copied := strings.Contains(name, "test-results/")
			isBaseline := baselinePath.MatchString(name) && !locator.IsSource(name)
			if strings.EqualFold(a.Name, wanted) && inside && !copied && isBaseline {
				return name, true
			}
		}
	}
	return "", false
}

// actualContent returns the attachment's content, if it is of the baseline's kind and a test's output.
func (r *repository) actualContent(a evidence.Attachment, baseline string) []byte {
	if a.Path == "" && len(a.Body) <= maxBaseline {
		return a.Body
	}
	name, inside := r.relative(a.Path)
	if !inside || !actualName.MatchString(path.Base(name)) || path.Ext(name) != path.Ext(baseline) {
		return nil
	}
	data, _ := testsource.ReadFile(r.root.FS(), name, maxBaseline) // What cannot be read is not proposed.
	return data
}

// baselineChange shows text as a diff, since a reviewer has to see what they accept.
func baselineChange(name string, old, got []byte) *route.Change {
	was, is := http.DetectContentType(old), http.DetectContentType(got)
	switch {
	case strings.HasPrefix(is, "image/") && is == was:
		return &route.Change{Path: name, Before: route.FileDigest(old), Content: got}
	case strings.HasPrefix(is, "text/") && strings.HasPrefix(was, "text/") && redact.Secrets(string(got)) == string(got):
		return change(name, string(old), string(got))
	}
	return nil
}
