package rerun

import (
	"regexp"
	"strings"
)

// This file finds the program that a command is about, behind those that only start it.

// starters are the words that pass their arguments and environment on, each with its flags that take a value.
var starters = map[string]string{
	"node": `-r --require --import --loader --experimental-loader -C --conditions --env-file --env-file-if-exists
		--title --inspect-port --disable-warning --unhandled-rejections --dns-result-order --redirect-warnings
		--diagnostic-dir --localstorage-file --max-http-header-size --icu-data-dir -e --eval -p --print --run`,
	"java": `-cp -classpath --class-path -p --module-path --add-modules --add-opens --add-exports --add-reads
		--enable-native-access`,
	"coverage": "--source --include --omit --rcfile --context --concurrency --data-file --debug",
	"uv":       "--with -w --with-requirements --with-editable --extra --group --python -p --env-file",
	"npx":      "-p --package",
	"nice":     "-n",
	"xvfb-run": "-n -s -e",
	"poetry":   "", "pipenv": "", "pdm": "", "hatch": "", "pnpm": "", "yarn": "", "bunx": "", "cross-env": "",
	"run": "", "exec": "",
}

func passesOn(name string) bool {
	_, known := starters[name]
	return known || pythonName.MatchString(name)
}

// entryPoints are the scripts, classes and archives that stand for a program of another name.
var entryPoints = map[string]*regexp.Regexp{
	"node":       regexp.MustCompile(`(^|/)nodejs$`),
	"playwright": regexp.MustCompile(`(^|/)(@playwright/test|playwright)/cli\.js$`),
	"vitest":     regexp.MustCompile(`(^|/)vitest/dist/cli\.js$`),
	"gradle": regexp.MustCompile(`^org\.gradle\.(wrapper\.GradleWrapperMain|launcher\.GradleMain)$|` +
		`(^|/)gradle-(wrapper|(launcher|gradle-cli-main)-[^/]+)\.jar$`),
	"mvn": regexp.MustCompile(`^org\.(codehaus\.plexus\.classworlds\.launcher\.Launcher|` +
		`apache\.maven\.wrapper\.MavenWrapperMain)$`),
}

// findProgram returns the place and the name of the first word that is no starter, nor a flag of one.
// The name is empty if there is none.
func findProgram(args []string) (at int, name string) {
	var starter string
	for ; at < len(args); at++ {
		word := args[at]
		name = entryName(word)
		if pythonName.MatchString(name) {
			call := readPythonCall(args, at)
			at, name = call.at, entryName(call.target)
		} else if at > 0 && strings.HasPrefix(word, "-") || starter == "java" && strings.HasPrefix(word, "@") {
			if hasAny(strings.Fields(starters[starter]), word) {
				at++
			}
			continue
		}
		if !passesOn(name) {
			return at, name
		}
		if name != "run" && name != "exec" { // These belong to the word before.
			starter = name
		}
	}
	return at, ""
}

func entryName(word string) string {
	for name, pattern := range entryPoints {
		if pattern.MatchString(strings.ReplaceAll(word, `\`, "/")) {
			return name
		}
	}
	if word == "" {
		return ""
	}
	return programName(word)
}
