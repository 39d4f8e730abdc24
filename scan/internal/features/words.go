package features

import (
	"math/bits"
	"slices"
	"strings"
)

// topic is a family of words in names. Most of what makes a test flaky is in
// code that the file only calls, and names are all that it shows of that code.
type topic struct{ name, words string }

func topics() []topic {
	return []topic{
		{"wait", "wait await until eventually poll sleep delay block ready pause resume idle settle flush drain"},
		{"timeout", "timeout deadline expire expiry expiration expired ttl interval " +
			"period tick ticker timer backoff heartbeat keepalive slow"},
		{"time", "time now clock duration second millisecond milli ms minute elapsed timestamp since date"},
		{"concurrency", "concurrent concurrency parallel race thread goroutine async atomic lock unlock mutex " +
			"latch semaphore sync wg executor pool future promise background chan ch channel"},
		{"worker", "worker job task queue scheduler schedule consumer producer dispatch dispatcher"},
		{"event", "event on once emit notify subscribe publish watch watcher listener callback signal done receive received"},
		{"lifecycle", "start started stop stopped restart shutdown close closed kill cancel " +
			"canceled cancelled abort terminate destroy running reload interrupt"},
		{"network", "http https tcp udp socket conn connection connect connected disconnect dial " +
			"listen accept port addr address host proxy tls ssl dns rpc grpc stream"},
		{"server", "server srv client service request response req resp send"},
		{"cluster", "cluster node peer leader replica master member election shard admin"},
		{"storage", "db database sql table transaction commit store storage cache bucket query row column insert"},
		{"file", "file dir directory folder path fs tmp temp disk io output"},
		{"process", "process exec command cmd subprocess pid spawn fork launch run"},
		{"memory", "gc memory mem leak weakref alloc heap collect"},
		{"random", "rand random shuffle seed uuid sample"},
		{"retry", "retry retries attempt flaky flake reconnect again"},
		{"bound", "less greater least most below above within approx delta between lt gt lte gte max min limit"},
		{"count", "count counter len length size total num metric stat"},
		{"integration", "integration functional container docker browser page driver deploy"},
		{"mock", "mock fake stub spy patch dummy"},
		{"pure", "parse format marshal unmarshal encode decode serialize convert valid " +
			"validate invalid equal string null nil empty default"},
		{"error", "err error exception fail failure throw raise"},
	}
}

// topicSet has a bit for each topic.
type topicSet uint32

// Families of topics.
var (
	timing = setOf("wait timeout time")
	// unsteady topics are about what can differ from run to run, and plain ones about what cannot.
	unsteady = timing | setOf("concurrency worker event lifecycle network process memory random retry bound")
	plain    = setOf("pure error")
)

func setOf(names string) (set topicSet) {
	for i, t := range topics() {
		if slices.Contains(strings.Fields(names), t.name) {
			set |= 1 << i
		}
	}
	return set
}

// among counts the topics of s that are in the family.
func (s topicSet) among(family topicSet) float64 {
	return float64(bits.OnesCount32(uint32(s & family)))
}

type lexicon map[string]topicSet

func newLexicon() lexicon {
	l := lexicon{}
	for i, t := range topics() {
		for word := range strings.FieldsSeq(t.words) {
			stem := strings.TrimSuffix(word, "e")
			for _, form := range []string{word, word + "s", stem + "ed", stem + "ing"} {
				l[form] |= 1 << i
			}
		}
	}
	return l
}

// topicsOf returns the topics of the words in camelCase, snake_case or prose.
func (l lexicon) topicsOf(name string) topicSet {
	var set topicSet
	word := make([]byte, 0, 32)
	for i := 0; i <= len(name); i++ {
		letter, capital := i < len(name) && isLetter(name[i]), i < len(name) && isCapital(name[i])
		// A capital starts a word after a small letter, or ends an acronym before one.
		starts := capital && i > 0 &&
			(!isCapital(name[i-1]) || i+1 < len(name) && isLetter(name[i+1]) && !isCapital(name[i+1]))
		if (!letter || starts) && len(word) > 0 {
			set |= l[string(word)]
			word = word[:0]
		}
		if letter {
			word = append(word, name[i]|0x20)
		}
	}
	return set
}

func isCapital(c byte) bool { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool  { return 'a' <= c|0x20 && c|0x20 <= 'z' }
