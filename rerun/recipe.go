package rerun

import (
	"context"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/rerun/internal/experiment"
)

// A lab is a runner that can pick tests out, and put them under conditions.
type lab interface {
	// recipe returns the command that runs the bench's test under a condition, or an error that wraps
	// [experiment.ErrUnsupported]. Its files go in dir. The bench sees to the zone, the CPUs and, unless
	// the recipe says otherwise, the clock.
	recipe(ctx context.Context, b *bench, c experiment.Condition, dir string) (recipe, error)
	// canAccompany reports whether the other test can be made to run before the test.
	canAccompany(test, other evidence.Test) bool
	// sources returns the sources of chance that it can pin, the cheapest first.
	sources() []evidence.Cause
}

// recipe is a test command as a user could type it. An experiment runs just that, so
// the line that is printed in the end is one that has been tried.
type recipe struct {
	env, args []string
	// files are helpers of one line each, by name, and setup are shell commands to run once they are written.
	files map[string]string
	setup []string
	// wrapper is a command that runs the rest.
	wrapper   []string
	setsClock bool
}

// lineDir stands for the folder of a recipe's files in a line that is printed. No argument can hold it.
const lineDir = "\x00"

func unsupported(what string) error {
	return fmt.Errorf("%s: %w", what, experiment.ErrUnsupported)
}

// busyScript runs its arguments among processes that keep the CPUs busy.
const busyScript = `trap "kill \$p" EXIT; trap exit INT TERM; ` +
	`for i in $(seq %d); do while :; do :; done & p="$p $!"; done; "$@"`

// setMachine adds the parts of a condition that are the same for every framework.
func (r *recipe) setMachine(c experiment.Condition) error {
	const burnersPerCPU = 4
	cpus := runtime.NumCPU()
	if c.Zone != "" {
		r.env = append(slices.Clone(r.env), "TZ="+c.Zone)
	}
	if c.OneCPU {
		if _, err := exec.LookPath("taskset"); err != nil {
			return unsupported("one CPU, without taskset on PATH")
		}
		r.wrapper, cpus = append(r.wrapper, "taskset", "-c", firstCPU()), 1
	}
	if c.Busy {
		r.wrapper = append(r.wrapper, "sh", "-c", fmt.Sprintf(busyScript, burnersPerCPU*cpus), "sh")
	}
	if _, err := exec.LookPath("sh"); err != nil && (c.Busy || len(r.setup) > 0) {
		return unsupported(c.String() + ", without sh on PATH")
	}
	return nil
}

var allowedCPUs = regexp.MustCompile(`Cpus_allowed_list:\s*(\d+)`)

// firstCPU returns one that this process may use. In a container, that need not be the machine's first.
func firstCPU() string {
	status, _ := os.ReadFile("/proc/self/status") // Without it, the first will have to do.
	if found := allowedCPUs.FindSubmatch(status); found != nil {
		return string(found[1])
	}
	return "0"
}

// setClock is for a line. An experiment has [Job.Shift].
func (r *recipe) setClock(at time.Time) {
	if !at.IsZero() && !r.setsClock {
		r.wrapper = append(r.wrapper, "faketime", "-m", "--exclude-monotonic", at.UTC().Format(time.DateTime)+" UTC")
		r.env = slices.Concat(r.env, faketimeSettings())
	}
}

// line returns the recipe for a POSIX shell. It fails if any of so many processes does.
func (r recipe) line(processes int) string {
	var words []string
	for _, s := range r.env {
		name, value, _ := strings.Cut(s, "=")
		words = append(words, name+"="+quote(value))
	}
	command := strings.Join(append(words, quote(slices.Concat(r.wrapper, r.args)...)), " ")
	if processes > 1 {
		command = "(for i in $(seq " + strconv.Itoa(processes) + "); do " + command + " || exit; done)"
	}
	var steps []string
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		steps = append(steps, `printf %s `+quote(r.files[name])+` >"$d"/`+name)
	}
	steps = append(append(steps, r.setup...), command)
	if line := strings.Join(steps, " && "); strings.Contains(line, `"$d"`) {
		return "d=$(mktemp -d) && " + line
	}
	return command
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// quote makes words plain text to a shell. Package shellquote would fill a pattern with backslashes.
func quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		parts := strings.Split(word, lineDir)
		for j, part := range parts {
			if !plainWord.MatchString(part) && (part != "" || word == "") {
				parts[j] = "'" + strings.ReplaceAll(part, "'", `'\''`) + "'"
			}
		}
		quoted[i] = strings.Join(parts, `"$d"`)
	}
	return strings.Join(quoted, " ")
}
