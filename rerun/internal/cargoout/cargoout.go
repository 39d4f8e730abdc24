// Package cargoout reads what `cargo test --message-format=json-render-diagnostics` prints to its two streams.
// It names tests and words their failures as nextest's JUnit report does, so that both share one history.
//
// Tests can print anything, so a binary's results count only once its own totals bear them out.
package cargoout

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
)

// Report is a run, with the suites that failed through no test's fault.
type Report struct {
	Run         evidence.Run
	Unexplained []string
}

// message is one of Cargo's own, in JSON.
type message struct {
	Reason    string
	PackageID string `json:"package_id"`
	Target    struct {
		Name string
		Kind []string
	}
	Executable string
	Success    bool
}

const messageStart = `{"reason":"`

// Show copies the output without the messages in JSON, which end with the build.
func Show(w io.Writer, output io.Reader) {
	in := bufio.NewReader(output)
	for built := false; !built; {
		line, err := in.ReadString('\n')
		built = err != nil || strings.HasPrefix(line, messageStart+"build-finished")
		if !strings.HasPrefix(line, messageStart) {
			_, _ = io.WriteString(w, line)
		}
	}
	_, _ = io.Copy(w, in)
}

// Read returns the results of all test binaries and doc-tests. What was lost shows in the run.
func Read(in *bufio.Reader) (Report, error) {
	r := reader{suites: map[string]string{}, libraries: map[string][]string{}}
	for {
		line, err := in.ReadString('\n')
		r.add(strings.TrimRight(text.Clean(line), "\r\n"))
		if err != nil {
			r.endTarget()
			if errors.Is(err, io.EOF) {
				err = nil
			}
			return r.Report, err
		}
	}
}

type reader struct {
	Report
	built bool
	// suites has those that are yet to run, by the name of their binary. libraries
	// has the packages that may have doc-tests, by the name of their crate.
	suites    map[string]string
	libraries map[string][]string
	target    *target
}

var (
	binaryName = regexp.MustCompile(`[\w-]+-[0-9a-f]{16}`)
	docTests   = regexp.MustCompile(`^ +Doc-tests (\S+)$`)
)

func (r *reader) add(line string) {
	if !r.built {
		r.addMessage(line)
	} else if suite := r.suiteStartedBy(line); suite != "" {
		r.endTarget()
		r.target = &target{suite: suite}
	} else if r.target != nil {
		r.target.add(line)
	}
}

func (r *reader) addMessage(line string) {
	var m message
	if !strings.HasPrefix(line, messageStart) || json.Unmarshal([]byte(line), &m) != nil {
		return
	}
	if r.built = m.Reason == "build-finished"; r.built && !m.Success {
		r.Run.MarkIncomplete("the tests did not build")
	}
	if m.Reason != "compiler-artifact" || len(m.Target.Kind) == 0 {
		return
	}
	suite := packageName(m.PackageID)
	switch kind := m.Target.Kind[0]; kind {
	case "test":
		suite += "::" + m.Target.Name
	case "bin", "bench", "example", "custom-build":
		suite += "::" + kind + "/" + m.Target.Name
	default:
		crate := strings.ReplaceAll(m.Target.Name, "-", "_")
		r.libraries[crate] = append(r.libraries[crate], suite)
	}
	if name := binaryName.FindString(path.Base(strings.ReplaceAll(m.Executable, `\`, "/"))); name != "" {
		r.suites[name] = suite
	}
}

// packageName takes "path+file:///w/dir#name@1.0.0", "path+file:///w/name#1.0.0" and,
// from before Cargo 1.77, "name 1.0.0 (path+file:///w/dir)".
func packageName(id string) string {
	if name, _, old := strings.Cut(id, " "); old {
		return name
	}
	source, fragment, _ := strings.Cut(id, "#")
	if name, _, named := strings.Cut(fragment, "@"); named {
		return name
	}
	return path.Base(source)
}

// suiteStartedBy returns the suite whose start Cargo announces with the line, if it does.
func (r *reader) suiteStartedBy(line string) string {
	if found := docTests.FindStringSubmatch(line); found != nil {
		crate := strings.ReplaceAll(found[1], "-", "_")
		if packages := slices.Compact(r.libraries[crate]); len(packages) == 1 {
			return packages[0] + docSuffix
		} else if len(packages) > 1 {
			return crate + docSuffix
		}
	}
	if !strings.HasPrefix(line, "     Running ") {
		return ""
	}
	for _, name := range slices.Backward(binaryName.FindAllString(line, -1)) {
		if suite := r.suites[name]; suite != "" {
			delete(r.suites, name)
			return suite
		}
	}
	return ""
}

func (r *reader) endTarget() {
	t := r.target
	if t == nil {
		return
	}
	results, lost := t.end()
	r.Run.Results = append(r.Run.Results, results...)
	r.Run.MarkIncomplete(lost)
	if lost != "" && !slices.ContainsFunc(results, hasFailed) {
		r.Unexplained = append(r.Unexplained, t.suite)
	}
}
