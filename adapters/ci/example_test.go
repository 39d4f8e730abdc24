package ci_test

import (
	"fmt"

	"github.com/flakewarden/flakewarden/adapters/ci"
)

// A fork's job is untrusted, and its branch cannot pass for one of the project's.
func ExampleDetect() {
	variables := map[string]string{
		"GITLAB_CI": "true", "CI_JOB_ID": "4711", "CI_PROJECT_PATH": "acme/shop",
		"CI_MERGE_REQUEST_SOURCE_PROJECT_PATH": "other/shop",
		"CI_MERGE_REQUEST_SOURCE_BRANCH_NAME":  "main",
	}
	job, inCI := ci.Detect(func(name string) string { return variables[name] }) // A program passes os.Getenv.
	fmt.Println(inCI, job.RunID, job.Project)
	fmt.Println(job.Branch, "untrusted:", job.Untrusted)
	// Output:
	// true gitlab-4711 acme/shop
	// other:main untrusted: true
}
