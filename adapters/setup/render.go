package setup

import (
	"cmp"
	"embed"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// The files in docs/recipes are made from these, which a test checks.
//
//go:embed templates
var templates embed.FS

// values fill a template.
type values struct {
	MainBranch string
	Workflow   workflow
	Suites     []job
	// Action and Source are the user's copy of flakewarden, on GitHub and on GitLab.
	Action, Source string
}

// job is a suite with the name of the CI job that runs it.
type job struct {
	Suite
	Job, Action string
	Tools       []tool
}

var notInJobName = regexp.MustCompile(`[^a-z0-9]+`)

// jobs names a job for each suite, and passes on the suites' remarks.
func (p *planner) jobs(action string) (jobs []job) {
	for _, suite := range p.Suites {
		base := "test"
		if len(p.Suites) > 1 {
			about := suite.Dir
			if about == "." {
				about = suite.stack
			}
			base = strings.TrimSuffix(notInJobName.ReplaceAllString("test-"+strings.ToLower(about), "-"), "-")
		}
		name := base
		for n := 2; slices.ContainsFunc(jobs, func(j job) bool { return j.Job == name }); n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		jobs = append(jobs, job{Suite: suite, Job: name, Action: action, Tools: suite.tools})
		if suite.remark != "" && !slices.Contains(p.Next, suite.remark) {
			p.Next = append(p.Next, suite.remark)
		}
	}
	return jobs
}

func (p *planner) render(name string, with any) string {
	funcs := template.FuncMap{"scalar": scalar, "pattern": pattern, "image": image, "script": script}
	// Workflows have braces of their own.
	all, err := template.New("").Delims("[[", "]]").Funcs(funcs).ParseFS(templates, "templates/*")
	var out strings.Builder
	if err == nil {
		err = all.ExecuteTemplate(&out, name, with)
	}
	p.err = cmp.Or(p.err, err)
	return out.String()
}

// writable reports whether text stays text in a workflow. GitHub evaluates ${{ whatever the quotes.
func writable(s string) bool {
	hidden := func(r rune) bool { return !strconv.IsPrint(r) }
	return utf8.ValidString(s) && !strings.Contains(s, "${{") && !strings.ContainsFunc(s, hidden)
}

var plain = regexp.MustCompile(`^[\w./][\w ./@:&*-]*$`)

// scalar returns YAML for the string, with quotes only where it needs them.
func scalar(s string) string {
	var read any
	asBoolean := slices.Contains([]string{"y", "n", "yes", "no", "on", "off"}, strings.ToLower(s)) // in YAML 1.1
	if plain.MatchString(s) && !asBoolean && yaml.Unmarshal([]byte(s), &read) == nil && read == s {
		return s
	}
	if writable(s) {
		return "'" + strings.ReplaceAll(s, "'", "''") + "'"
	}
	return strconv.Quote(s)
}

var patternSyntax = regexp.MustCompile(`[\\*?+\[\]]|^!`)

// pattern returns a list of one filter, which matches only the name. The names of workflows are
// filters too: https://github.com/actions/runner/issues/3763.
func pattern(name string) string {
	return "[" + scalar(patternSyntax.ReplaceAllString(name, `\$0`)) + "]"
}
