package joblog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/internal/symptom"
)

const level = `(?:TRACE|DEBUG|INFO|NOTICE|WARN|WARNING|ERROR|SEVERE|CRITICAL|FATAL|PANIC|INF|WRN|ERR|FTL)`

var (
	// loggersClock has a space after its date, unlike the timestamps that CI systems add.
	loggersClock = regexp.MustCompile(`\d{4}[-/]\d\d[-/]\d\d \d\d:\d\d`)
	// loggersLayout leaves out "ERROR: " and "[ERROR] " at the start of a line, which is how tools speak.
	loggersLayout = regexp.MustCompile(`^(?:` +
		`[\w.-]+ +\| |\[pod/|\{ ?"|` + // Docker Compose, kubectl logs and JSON
		`(?:\S+ +){0,6}` + level + `(?:[ \t\]]|:\S)|` + // a bare level
		`(?:\S+ +){0,6}(?:level|lvl|msg)=|` + // logfmt
		`(?:\S+ +){1,6}\[?` + level + `[\]:]|\w+\.` + level + `:|` + // a level after a name
		`(?:ERRO|FATA|WARN|INFO)\[|SEVERE: |(?:fail|crit|warn|info): \S+\[\d+\]` + // logrus, the JDK and .NET
		`)`)
)

// isLogged reports whether a line of a job's log is laid out as an application's logger does it.
func isLogged(line string) bool {
	line = strings.TrimSpace(line)
	rest := withoutPrefix(line)
	prefix := line[:len(line)-len(rest)]
	return loggersClock.MatchString(prefix) || loggersLayout.MatchString(rest) || symptom.IsLog(rest)
}

// withoutLogged drops a message's logged lines, unless it has no others.
func withoutLogged(message string) string {
	rest := strings.Join(slices.DeleteFunc(slices.Collect(strings.Lines(message)), isLogged), "")
	if strings.TrimSpace(rest) == "" {
		return message
	}
	return rest
}
