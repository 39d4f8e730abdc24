package symptom

import (
	"regexp"
	"strings"
	"unicode"
)

// masks replace, in this order, what varies by itself between occurrences of one failure.
// Numbers and durations stay, because status 500 is not status 404.
var masks = []struct {
	pattern     *regexp.Regexp
	replacement string
	// needs holds, in the form of [outline], parts of which every match has one.
	// Looking for them is far quicker than trying the pattern.
	needs string
}{
	{regexp.MustCompile(`(?i)[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}`), "<id>", "-"},
	{
		// A day without a time, and the zero of a clock, are values that tests compare.
		regexp.MustCompile(`(?:20\d\d[-/]\d\d[-/]\d\d|\b\d\d/\d\d/\d\d(?:\d\d)?)` +
			`[T ]\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?(?:Z| ?[+-]\d\d:?\d\d(?: [A-Z]{3,4})?)?(?: m=\+[\d.]+)?|` +
			`datetime\(20\d\d(?:, \d+){4,6}|` +
			`(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun),? (?:[A-Z][a-z]{2} +\d+|\d+ [A-Z][a-z]{2})(?: \d{4})? )?` +
			`\b\d\d?:\d\d:\d\d(?:[.,]\d+)?\b`),
		"<time>", "0-00|0/00|0:00:00|datetime(0",
	},
	{ // Erlang's and Elixir's processes, references and closures.
		regexp.MustCompile(`(#(?:PID|Reference|Ref|Port|Function|Fun))<\d[^<>]*>|<\d+\.\d+\.\d+>`),
		"$1<id>", "<0",
	},
	{
		regexp.MustCompile(`\b\d{1,3}(?:\.\d{1,3}){3}\b(?::\d+)?|\[[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*\](?::\d+)?`),
		"<address>", "0.0|[",
	},
	{ // A source file is known by its name, wherever the checkout is.
		regexp.MustCompile(`(?:[A-Za-z]:)?(?:[\w.@~-]*[/\\])*([\w.-]+\.(?:` + sourceExtensions + `))` +
			`(?:(?::\d+)+|\(\d+(?:,\d+)?\)|:line \d+)`),
		"$1", ":0|(0|:line",
	},
	{
		regexp.MustCompile(`(?i)\b(line|goroutine|p?pid|tid|port|thread|threadid|worker|resource id)` +
			`([ =:#(\[-]+)\d+`),
		"$1$2<id>", "line|id|port|thread|goroutine|worker",
	},
	{ // After "to", it is a verb. Python prints a thread's number after its state, and a port after its host.
		regexp.MustCompile(`((?:^|[^o] |[^t]o |[^\w ] ?)[Pp]rocess[ =:#(\[-]+|, (?:started|stopped)(?: daemon)? |` +
			`\('(?:<address>|localhost|::1?)', )\d+`),
		"$1<id>", "process|started|stopped|', 0",
	},
	{ // Rust's thread, Node's and a sanitizer's process, PHP's object, pytest-xdist's worker, a JVM's pool.
		regexp.MustCompile(`(thread '[^']*' \(|\(node:|^==|[Oo]bject ?(?:\([\w\\]*\)|\()? ?[#&]|\bgw|\bpool-)\d+(\)|==|\b)`),
		"$1<id>$2", "' (0|(node:0|==0|#0|&0|gw0|pool-0",
	},
	{
		regexp.MustCompile(`(localhost|//[\w.-]+|[a-zA-Z]\.(?:com|net|org|io|local|internal|svc|test)|tcp[46]? |::|` +
			`(?:^|[ (=])["']?):\d{2,5}\b`),
		"$1:<port>", ":00",
	},
	// Eight digits are as often flags or a checksum.
	{regexp.MustCompile(`(?i)0x(?:[0-9a-f]{9,}|[0-9a-f]{5,7})\b|\b@[0-9a-f]{5,8}\b`), "<pointer>", "0x|@"},
	{regexp.MustCompile(`( at |:)0x[0-9a-fA-F]{8}\b`), "$1<pointer>", "0x"},
	{regexp.MustCompile(`\b(\w+-\w*[a-zA-Z]-)\d{3,}\b`), "$1<id>", "-000"},
	{regexp.MustCompile(`\b1(?:[6-8]\d{8}(?:\.\d+)?|[5-9]\d{8}(?:\d{3}){1,3})\b`), "<time>", "0000000000"},
	// This is too long for an amount, unless it is round.
	{regexp.MustCompile(`(^|[^\d.])\d{13,}(?:[1-9]\d\d|\d[1-9]\d|\d\d[1-9])\b`), "$1<id>", "0000000000000000"},
}

var (
	// tempPath keeps the file's name, if there is one below the temporary folder.
	tempPath = regexp.MustCompile(`(?:(?:/private)?/var/folders|/tmp|/var/tmp|/\S*?/_temp|\b[A-Za-z]:\\\S*?\\Te?mp)` +
		`[/\\](?:[^\s"':,)]*[/\\]([a-zA-Z_.-]+\.[a-z]+\b)|[^\s"':,)]*[/\\]([a-su-z][a-z]*(?:$|[\s"':,)]))|[^\s"':,)]*)`)
	// checkoutPath does the same for a path that starts where machines keep their checkouts. A short one may be a URL's.
	checkoutPath = regexp.MustCompile(`(?:(^|[\s"'(=\[]|file://)(?:/(?:home|Users|root|github|builds?|mnt|__w)/[\w.-]+|` +
		`(?:/[\w.-]+)*?/(?:workspaces?|_work|buildkite-agent))|\b[A-Za-z]:)` +
		`(?:[^\s"':,)]*([/\\][\w.-]+\.[a-z]+\b)|[/\\][^\s"':,)]*[/\\][^\s"':,)]*)`)
	// keyedID is the value of a key such as "user_id".
	keyedID = regexp.MustCompile(`\b((?:\w+[_-])?(?i:id|uid)|\w*[a-z]I[Dd])(["']?[=:# -]+["']?)\w*\d\w*`)
	// compared starts a line that gives one side of a comparison. An id there is the point.
	compared = regexp.MustCompile(`(?i)^(?:[-+] |(?:expected|received|actual|got|want) ?:)`)
	// errorPackage is where an error's type lives, which differs between versions of a language or library.
	errorPackage = regexp.MustCompile(`\b(?:[a-z_][a-z0-9_]*\.)+([A-Z][\w$]*(?:Error|Exception))\b`)
	// A number after a bare name is a port only where the line is about a connection.
	connection = regexp.MustCompile(`(?i)connect|\bdial|reach|listen|\bbind|refused|host|socket|http|address`)
	namedPort  = regexp.MustCompile(`([a-zA-Z]):\d{4,5}\b`)
	longWord   = regexp.MustCompile(`[0-9A-Za-z]{7,}`)
	podSuffix  = regexp.MustCompile(`-<id>-[a-z0-9]{5}\b`)
)

// mask returns one line with single spaces, and without what varies by itself.
func mask(line string) string {
	line = maskKeepingIDs(line)
	if hasAny(line, "id|Id|ID") && !compared.MatchString(line) {
		line = keyedID.ReplaceAllString(line, "$1$2<id>")
	}
	return line
}

// maskKeepingIDs leaves the ids that do not look generated.
func maskKeepingIDs(line string) string {
	line = wildcardsAsText.Replace(strings.Join(strings.Fields(line), " "))
	shape := outline(line)
	if hasAny(shape, "tmp|temp|/var/folders") {
		line = tempPath.ReplaceAllString(line, "<temp>$1$2")
	}
	if hasAny(shape, `/home/|/users/|/root/|/github/|/build|/workspace|/mnt/|/__w/|/_work|:\`) {
		line = checkoutPath.ReplaceAllString(line, "$1<path>$2")
	}
	if hasAny(line, "Error|Exception") {
		line = errorPackage.ReplaceAllString(line, "$1")
	}
	if !strings.Contains(shape, "0") {
		return line
	}
	line = respellDurations(line)
	for _, m := range masks {
		if hasAny(shape, m.needs) {
			line = m.pattern.ReplaceAllString(line, m.replacement)
			shape = outline(line)
		}
	}
	if strings.Contains(shape, ":0000") && connection.MatchString(line) {
		line = namedPort.ReplaceAllString(line, "$1:<port>")
	}
	return podSuffix.ReplaceAllString(longWord.ReplaceAllStringFunc(line, maskID), "-<id>")
}

// outline returns the line in lower case, with every digit a zero.
func outline(line string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return '0'
		}
		return unicode.ToLower(r)
	}, line)
}

// hasAny reports whether s has one of the parts, which "|" separates.
func hasAny(s, parts string) bool {
	for part := range strings.SplitSeq(parts, "|") {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

// quantity is a number of any length, with or without a unit of time or size.
var quantity = regexp.MustCompile(`^(?:\d+h)?(?:\d+m)?\d+(?:[num]?s|[kKMG]i?[bB])?$|^0x[0-9a-fA-F]{8}$`)

// maskID masks a word that looks generated: a hash or a random suffix.
func maskID(word string) string {
	digits, changes := 0, 0
	wasDigit := false
	for i := range len(word) {
		isDigit := word[i] >= '0' && word[i] <= '9'
		if isDigit {
			digits++
		}
		if i > 0 && isDigit != wasDigit {
			changes++
		}
		wasDigit = isDigit
	}
	isHex := strings.Trim(word, "0123456789abcdefABCDEF") == ""
	if (digits >= 8 || changes >= 3 || isHex && changes > 0) && !quantity.MatchString(word) {
		return "<id>"
	}
	return word
}

// identity is an object's address or a process's number, as languages print one that has no name of its own.
// A bare hexadecimal number is none of these, since tests of parsers are named after such.
var identity = regexp.MustCompile(`(#<[\w:]+:|[ _]at[ _]|\$\$Lambda(?:\$\d+)?/)0x[0-9a-fA-F]{8,16}\b|` +
	`()\b0xc0[0-9a-f]{8}\b|((?:\b[A-Z][\w$]*|;|\[[A-Z])@)[0-9a-f]{5,8}(?:$|([^\w.]))|` +
	`(#(?:PID|Reference|Port|Function))<\d[^<>]*>`)

// MaskName returns a test's name without the parts that differ from run to run.
func MaskName(name string) string {
	if !strings.Contains(name, "0x") && !strings.ContainsAny(name, "@#") {
		return name
	}
	return identity.ReplaceAllString(name, "$1$2$3$5<id>$4")
}
