package setup

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
)

// Suite is one test command of a repository.
type Suite struct {
	// Dir is where it runs: "." for the root.
	Dir string `json:"dir"`
	// Command is a line for a POSIX shell.
	Command string `json:"command"`
	// Reports is set if flakewarden cannot run the command, and triages these reports after it.
	Reports string `json:"reports,omitempty"`

	stack string
	tools []tool
	// covers reports whether the command tests another project too, which is in its folder or below.
	covers func(Suite) bool
	// remark is something that a person should know about the command.
	remark string
}

// tool is what a CI job needs before it can run a suite.
type tool struct {
	// Action, With its inputs, installs it on GitHub. On GitLab it comes with the image, or by inImage.
	Action         string
	With           map[string]string
	image, inImage string
	// Install has the shell lines that then fetch the dependencies, in Dir.
	Install []string
	Dir     string
}

// shellLine returns the line that runs and judges the suite, from the root.
func (s Suite) shellLine() string {
	line := s.judged("flakewarden")
	if s.Dir == "." {
		return line
	}
	return fmt.Sprintf("(cd %s || exit; %s)", shellquote.Join("./"+s.Dir), line)
}

func (s Suite) judged(flakewarden string) string {
	if s.Reports == "" {
		return flakewarden + " run -- " + s.Command
	}
	const triage = `code=0; %s || code=$?; %s triage --exit-code "$code" %s`
	return fmt.Sprintf(triage, s.Command, flakewarden, shellquote.Join(s.Reports))
}

// maxDepth is how many folders down a project is looked for.
const maxDepth = 3

// projectFolders returns the folders that may hold a project, each after its parents.
func (r *repository) projectFolders() []string {
	folders := []string{}
	for _, file := range r.files {
		dir := path.Dir(file)
		parts := strings.Split(dir, "/")
		if dir != "." && len(parts) <= maxDepth && !slices.ContainsFunc(parts, aside) {
			folders = append(folders, dir)
		}
	}
	slices.Sort(folders)
	return append([]string{"."}, slices.Compact(folders)...)
}

// findSuites finds the commands that between them test every project. A command that is given stands for all.
func (p *planner) findSuites(given string) {
	if given != "" {
		p.Suites = []Suite{{Dir: ".", Command: given, covers: func(Suite) bool { return true }}}
	}
	for _, dir := range p.projectFolders() {
		own := p.stacksIn(dir)
		if launcher, ok := p.launcherIn(dir, len(own) > 0); ok {
			own = append([]Suite{launcher}, own...)
		}
		if len(own) > 0 && !writable(dir) {
			p.advise("The folder %q is left out, since its name cannot be written into a workflow.", dir)
			continue
		}
		for _, suite := range own {
			p.include(suite)
		}
	}
	p.Suites = slices.DeleteFunc(p.Suites, func(s Suite) bool { return s.Command == "" })
}

// include adds the suite, unless another runs its tests: that one then needs its tools.
func (p *planner) include(suite Suite) {
	for i := range p.Suites {
		outer := &p.Suites[i]
		if outer.covers == nil || !within(suite.Dir, outer.Dir) || !outer.covers(suite) {
			continue
		}
		if outer.stack == "" {
			outer.need(suite.tools)
		}
		return
	}
	if suite.Command != "" {
		p.Suites = append(p.Suites, suite)
	}
}

// need adds tools, and installs nothing twice. Those of one language have one image.
func (s *Suite) need(tools []tool) {
	for _, t := range tools {
		same := func(had tool) bool { return had.image == t.image }
		installed := func(had tool) bool { return same(had) && had.Dir == t.Dir }
		switch {
		case !slices.ContainsFunc(s.tools, same):
			s.tools = append(s.tools, t)
		case len(t.Install) > 0 && !slices.ContainsFunc(s.tools, installed):
			s.tools = append(s.tools, tool{Install: t.Install, Dir: t.Dir, image: t.image})
		}
	}
}

func within(dir, outer string) bool {
	return outer == "." || dir == outer || strings.HasPrefix(dir, outer+"/")
}

// relative returns a folder's path from one that it is within.
func relative(dir, outer string) string {
	return cmp.Or(strings.TrimPrefix(strings.TrimPrefix(dir+"/", outer+"/"), "./"), "./")
}

// launcherIn returns the test target of the folder's Makefile or justfile.
func (r *repository) launcherIn(dir string, isProject bool) (Suite, bool) {
	suite := Suite{Dir: dir}
	var script string
	makefile := r.read(r.first(dir, "GNUmakefile", "makefile", "Makefile"))
	justfile := r.read(r.first(dir, "justfile", "Justfile", "JUSTFILE", ".justfile"))
	for _, target := range []string{"test", "tests", "check"} {
		// In a project with tests of its own kind, "check" mostly lints.
		if target == "check" && isProject {
			break
		}
		if hasTarget(makefile, target) {
			suite.Command, script = "make "+target, makefile
			break
		} else if hasRecipe(justfile, target) {
			suite.Command, script = "just "+target, justfile
			suite.tools = []tool{{Action: "taiki-e/install-action@just", inImage: aptInstall("just")}}
			break
		}
	}
	// Beside a project, it is taken to test one below only if it names that one's folder.
	suite.covers = func(inner Suite) bool {
		folder := regexp.QuoteMeta(strings.TrimSuffix(relative(inner.Dir, dir), "/"))
		return !isProject || inner.Dir == dir || regexp.MustCompile(`(?m)(^|[^\w-])`+folder+`($|[^\w-])`).MatchString(script)
	}
	return suite, suite.Command != ""
}

// assignment follows the colon of a Makefile's line that only sets a variable.
var assignment = regexp.MustCompile(`^:*=|^\s*((export|override|private)\s+)*[\w.-]+\s*[:+?!]*=`)

func hasTarget(makefile, target string) bool {
	for line := range strings.Lines(makefile) {
		targets, rest, isRule := strings.Cut(line, ":")
		isRule = isRule && line[0] != '\t' && !strings.ContainsAny(targets, "#=") && !assignment.MatchString(rest)
		if isRule && slices.Contains(strings.Fields(targets), target) {
			return true
		}
	}
	return false
}

// hasRecipe counts a recipe only if each of its parameters can be left out.
func hasRecipe(justfile, name string) bool {
	const optional = `\*\$?[\w-]+|[+*]?\$?[\w-]+=('[^']*'|"[^"]*"|\S+)`
	return regexp.MustCompile(`(?m)^@?` + name + `( +(` + optional + `))* *:([^=]|$)`).MatchString(justfile)
}

func aptInstall(name string) string {
	return "apt-get update -qq && apt-get install -y -qq " + name
}
