package launch

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/rerun/internal/process"
)

var (
	//go:embed ask.sh
	askScript string
	//go:embed shim.sh
	shimScript string
	//go:embed hook.cjs
	nodeHook string
	//go:embed sitecustomize.py
	pythonHook string
)

// shimmed are the programs that get a shim, if they are on PATH: runners, and those that need a hook put back.
func shimmed() []string {
	return strings.Fields(`go gotestsum gradle mvn java cargo cargo-nextest
		node python python3 pytest py.test coverage uv poetry pipenv pdm hatch tox nox`)
}

// homePrefix starts the name of a trap's folder, by which its hooks are known in any environment.
const homePrefix = "flakewarden-launch-"

// install writes the scripts, and returns the settings under which a command meets them.
func install(home string, env process.Environment) (settings []string, err error) {
	require := "--require " + strconv.Quote(filepath.Join(home, "hook.cjs"))
	python, javaHome := filepath.Join(home, "python"), env.Get("JAVA_HOME")
	variables := map[string]string{"home": home, "node_hook": require, "python_hook": python, "java_home": javaHome}
	for _, tool := range []string{"mktemp", "mkfifo", "env", "cat"} { // A recipe's PATH may lack them.
		if variables[tool], err = exec.LookPath(tool); err != nil {
			return nil, fmt.Errorf("%w: it needs the tools of a POSIX system: %w", errors.ErrUnsupported, err)
		}
	}
	preamble := "#!/bin/sh\n"
	for name, value := range variables {
		preamble += name + "=" + shellquote.Join(value) + "\n"
	}
	files := map[string]string{"ask": preamble + askScript, "hook.cjs": nodeHook, "python/sitecustomize.py": pythonHook}
	for _, name := range shimmed() {
		if env.Find(name, "") != name {
			files["bin/"+name] = preamble + shimScript
		}
	}
	settings = []string{
		"PATH=" + text.Join(":", filepath.Join(home, "bin"), env.Get("PATH")),
		"PYTHONPATH=" + text.Join(":", python, env.Get("PYTHONPATH")),
		"NODE_OPTIONS=" + text.Join(" ", require, env.Get("NODE_OPTIONS")),
	}
	// The wrappers of Gradle and Maven are started by their paths, and start $JAVA_HOME/bin/java.
	if javaHome != "" && mirrorJDK(javaHome, filepath.Join(home, "jdk")) == nil {
		files["jdk/bin/java"] = preamble + shimScript
		settings = append(settings, "JAVA_HOME="+filepath.Join(home, "jdk"))
	}
	for name, content := range files {
		path := filepath.Join(home, name)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700))
		if err != nil {
			return nil, err
		}
	}
	return settings, exec.Command(variables["mkfifo"], filepath.Join(home, "calls")).Run()
}

// mirrorJDK links all of a JDK but bin/java.
func mirrorJDK(from, to string) error {
	errs := []error{os.MkdirAll(filepath.Join(to, "bin"), 0o700), os.Symlink(from, to+".real")}
	for folder, own := range map[string]string{".": "bin", "bin": "java"} {
		entries, err := os.ReadDir(filepath.Join(from, folder))
		errs = append(errs, err)
		for _, entry := range entries {
			if name := filepath.Join(folder, entry.Name()); entry.Name() != own {
				errs = append(errs, os.Symlink(filepath.Join(from, name), filepath.Join(to, name)))
			}
		}
	}
	return errors.Join(errs...)
}

var requireHook = regexp.MustCompile(`--require[ =]("[^"]*` + homePrefix + `[^"]*"|\S*` + homePrefix + `\S*)`)

// Unhooked returns the environment as it would be under no trap.
func Unhooked(env process.Environment) (clean process.Environment) {
	isHook := func(folder string) bool { return strings.Contains(folder, homePrefix) }
	for _, setting := range env {
		name, value, _ := strings.Cut(setting, "=")
		switch {
		case name == "FLAKEWARDEN_PASSED", name == "FLAKEWARDEN_SHIMMED":
			continue
		case !isHook(value):
			clean = append(clean, setting)
			continue
		case name == "JAVA_HOME":
			value, _ = os.Readlink(value + ".real") // It is there for as long as the trap.
		case name == "NODE_OPTIONS":
			value = strings.TrimSpace(requireHook.ReplaceAllString(value, ""))
		default:
			value = strings.Join(slices.DeleteFunc(strings.Split(value, ":"), isHook), ":")
		}
		if value != "" {
			clean = append(clean, name+"="+value)
		}
	}
	return clean
}
