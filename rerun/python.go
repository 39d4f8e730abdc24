package rerun

import (
	"regexp"
	"slices"
	"strings"
)

var pythonName = regexp.MustCompile(`^(python[\d.]*t?|pypy[\d.]*|py)$`)

// pythonCall is what a command asks of the interpreter.
type pythonCall struct {
	// target is the script or the module, and is empty for anything else. The word at that place ends with it.
	target   string
	at       int
	isModule bool
	// options are the interpreter's own. If isolated is set, they make it ignore PYTHONPATH.
	options  []string
	isolated bool
}

// pythonSwitches splits a word such as -bIm into its switches, an option that takes a value, and the value.
var pythonSwitches = regexp.MustCompile(`^-([^-cmWX]*)([cmWX]?)(.*)$`)

// readPythonCall reads the words after the interpreter, which is at that place.
func readPythonCall(args []string, interpreter int) (call pythonCall) {
	for call.at = interpreter + 1; call.at < len(args); call.at++ {
		parts := pythonSwitches.FindStringSubmatch(args[call.at])
		if parts == nil {
			call.target = args[call.at]
			break
		}
		switches, option, value := parts[1], parts[2], parts[3]
		if option != "" && value == "" && call.at+1 < len(args) {
			call.at++
			value = args[call.at]
		}
		if switches != "" {
			call.options = append(call.options, "-"+switches)
			call.isolated = call.isolated || strings.ContainsAny(switches, "IE")
		}
		switch option + value {
		case "":
		case "c" + value:
			return call
		case "m" + value:
			call.target, call.isModule = value, true
			return call
		default:
			call.options = append(call.options, "-"+option+value)
		}
	}
	return call
}

// isolatedCall finds an interpreter that ignores PYTHONPATH.
func isolatedCall(args []string) (interpreter int, call pythonCall, found bool) {
	program, _ := findProgram(args)
	interpreter = slices.IndexFunc(args[:program], func(word string) bool {
		return pythonName.MatchString(programName(word))
	})
	if interpreter >= 0 {
		call = readPythonCall(args, interpreter)
	}
	return interpreter, call, call.isolated
}

// withImportPath lets an isolated interpreter import from one more folder. It stays as isolated as it was.
func withImportPath(head []string, folder string) []string {
	interpreter, call, found := isolatedCall(head)
	if !found {
		return head
	}
	start := "runpy.run_path(sys.argv[0], run_name='__main__')"
	if call.isModule {
		start = "runpy.run_module(sys.argv[0], run_name='__main__', alter_sys=True)"
	}
	program := "import runpy, sys; sys.path.append(sys.argv[1]); del sys.argv[:2]; " + start
	words := []string{"-c", program, folder, call.target}
	return slices.Concat(head[:interpreter+1], call.options, words, head[call.at+1:])
}

// withoutIsolation returns a command that heeds PYTHONPATH, and otherwise imports as an isolated one does.
// Unlike that of [withImportPath], it is one that [New] knows and that a person can read.
func withoutIsolation(args, env []string) (newArgs, newEnv []string) {
	interpreter, call, found := isolatedCall(args)
	if !found {
		return args, env
	}
	var options []string
	for _, option := range call.options {
		if parts := pythonSwitches.FindStringSubmatch(option); parts[1] != "" {
			if strings.Contains(option, "I") {
				env = append(slices.Clone(env), "PYTHONSAFEPATH=1")
			}
			option = strings.NewReplacer("I", "s", "E", "").Replace(option)
		}
		if option != "-" {
			options = append(options, option)
		}
	}
	if call.isModule {
		options = append(options, "-m")
	}
	return slices.Concat(args[:interpreter+1], options, []string{call.target}, args[call.at+1:]), env
}
