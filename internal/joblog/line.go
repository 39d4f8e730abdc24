package joblog

import (
	"regexp"
	"strings"
)

// line is one line of a log.
type line struct {
	Statement
	// says is in lower case, without what the CI system put before it.
	says string
	marks
}

func newLine(text string, number int) line {
	says := strings.ToLower(withoutPrefix(text))
	return line{Statement{Line: strings.TrimSpace(text), LineNumber: number}, says, mark(says)}
}

// withoutPrefix drops timestamps and BuildKit's step numbers.
func withoutPrefix(s string) string {
	// gh run view --log puts the job and the step before the timestamp.
	if i := strings.Index(s, "\t20"); i > 0 && strings.Count(s[:i], "\t") == 1 && strings.Contains(s[i:], "Z ") {
		s = s[i:]
	}
	for {
		s = strings.TrimSpace(s)
		word, rest, _ := strings.Cut(s, " ")
		if len(word) > 1 && word[0] == '#' && madeOf(word[1:], "") {
			s = rest
			if seconds, after, _ := strings.Cut(rest, " "); madeOf(seconds, ".") {
				s = after
			}
			continue
		}
		if len(word) < len("00:00:00") || !madeOf(word, "[]:.,-/TZtz") {
			return s
		}
		s = rest
	}
}

// madeOf reports whether s holds only digits and the other bytes.
func madeOf(s, others string) bool {
	for i := range len(s) {
		if (s[i] < '0' || s[i] > '9') && strings.IndexByte(others, s[i]) < 0 {
			return false
		}
	}
	return true
}

func (l line) startsWith(prefixes ...string) bool {
	for _, p := range prefixes {
		if strings.HasPrefix(l.says, p) {
			return true
		}
	}
	return false
}

var (
	// verdictOnCode is a compiler, linter or test framework reporting on the code.
	verdictOnCode = regexp.MustCompile(`^(?:--- fail: |fail:?\s+\S|(?:failed|error) \S+::|not ok \d|` +
		`panic: runtime error|e +assert|• \[failed\]|• failure|\d+ failing|` +
		`error\[e\d+\]|\d+:\d+ +error |\S+:\d+(?::\d+)?: (?:fatal )?error: |\S+ > .* failed$|` +
		`failures!$|tests?:.* [1-9]\d* failed|[1-9]\d* failed$|=+ [1-9]\d* failed|` +
		`\d+ (?:examples|tests|runs|specs),.* [1-9]\d* (?:failure|error)|` +
		`✖ \d+ problems? \([1-9]|\d+ files? inspected, [1-9]|found [1-9]\d* errors?)`)
	diagnostic   = regexp.MustCompile(`^(?:\S+\.go:\d+:\d+: |\S+:\d+:\d+: [a-z]\d{3} )`)
	serverStatus = regexp.MustCompile(`(?:\b(?:status(?: ?code)?|http(?: ?error|/[\d.]+)?|` +
		`error|code(?: is)?|returned|responded with|response|got|success)[:= '"(]+|\.\.\. )` +
		`(?:50[0234]|52[0-4]|408|429)(?:$|[^\w.]|\.(?:$| ))|\((?:50[234]|429)\)`)
	// staleIndex is apt missing a file that the archive's own index lists.
	staleIndex   = regexp.MustCompile(`failed to fetch \S+/pool/\S+\.deb +404 `)
	clientStatus = regexp.MustCompile(`\b(?:status(?: code)?|http|error|returned|response|success)[:= ]+40[134]\b`)
	// publicHost is an address outside the job: it has a public top-level domain.
	publicHost = regexp.MustCompile(`(?:https?://|host=')[\w.-]+\.` +
		`(?:com|org|net|io|dev|co|sh|build|edu|gov|cloud|ai|de|fr|uk|cn|eu)(?:[^\w.-]|$)`)
	// reservedHost is what tests use for an address that must not answer.
	reservedHost = regexp.MustCompile(`[/.'](?:example|test|foo|invalid)\.(?:com|org|net)\b`)
)

func (l line) firstWord() string {
	word, _, _ := strings.Cut(l.says, " ")
	return word
}

// blamesCode reports whether the line is a compiler's, linter's or test's finding.
func (l line) blamesCode() bool {
	if l.any(transfer) && l.any(address) {
		return false
	}
	if l.any(noSpace|killedForMemory) && !l.any(expectation|pretence) && !l.startsWith("fail", "--- ", "not ok") {
		return false
	}
	if l.any(ownFailure) || l.any(maybeOwnFailure) && !l.any(failureSummary) && verdictOnCode.MatchString(l.says) {
		return true
	}
	word := l.firstWord()
	mayBePosition := strings.HasSuffix(word, ":") && strings.Count(word, ":") > 2
	return mayBePosition && !l.any(address) && diagnostic.MatchString(l.says)
}

// isFiller reports whether the line is empty, a stack frame or a traced command, which show no progress.
func (l line) isFiller() bool {
	return l.says == "" || l.startsWith("at ", "file \"", "from /", "+ ", "++", "travis_")
}

// quotes reports whether the line is a test or a script talking of a fault.
func (l line) quotes() bool {
	if l.startsWith("+ ", "++", "$ ", "✓", "✔", "ok ", "at ", "pass", "* ") ||
		strings.Contains(l.firstWord(), "_test.go:") {
		return true
	}
	// A tool that names a public address is fetching from it, be the package called what it may.
	if l.any(transfer|imageTransfer) && (l.any(wellKnownHost) || l.namesPublicHost()) {
		return l.startsWith("expect", "echo ", "assert")
	}
	return l.any(pretence) && !l.any(runnerLost) ||
		l.any(expectation) && !l.any(networkFault|serviceFault) ||
		l.startsWith("expect", "echo ", "grep ")
}

func (l line) namesPublicHost() bool {
	return l.any(address) && publicHost.MatchString(l.says) && !reservedHost.MatchString(l.says)
}

func (l line) onlyWarns() bool {
	return l.any(warning) && !l.startsWith("##[error]", "e: ", "error: job failed") ||
		l.startsWith("w: ", "err:", "err ", "ign:")
}
