package joblog

import "strings"

// marks is a set of the kinds of phrase that a line holds.
type marks uint64

func (m marks) any(of marks) bool { return m&of != 0 }

const (
	// Faults that a tool states outright.
	noSpace marks = 1 << iota
	lowDisk
	killedForMemory
	runnerLost
	pullLimited
	serviceFault
	networkFault

	// Faults that count only in a transfer.
	lookupFailed
	unknownName
	serverError
	brokenConnection
	badCertificate

	// signed is wording that only a tool, the system or the runner uses.
	signed

	// What a line is about.
	transfer
	imageTransfer
	repository
	wellKnownHost
	request
	address
	loopback
	ownServer
	notNetwork
	statusCode

	// What became of a fault.
	warning
	gaveUp
	refused
	recovery
	built
	buildFailed
	killed
	timeLimit

	// The code's own failures, and tests that talk of faults.
	ownFailure
	exception
	maybeOwnFailure
	failureSummary
	expectation
	pretence
	codeFault

	// How a test fails when something that it needs is away.
	nameSymptom
	linkSymptom
	answerSymptom
	diskSymptom
)

// phrase is lower-case text of three bytes or more, and what it marks.
type phrase struct {
	text  string
	marks marks
}

// index holds every phrase under a hash of its first bytes, so that one pass over a line finds them all.
type index [1 << 13][]phrase

var vocabulary = newIndex(faultPhrases, transferPhrases, outcomePhrases, codePhrases)

func newIndex(tables ...map[marks][]string) *index {
	var ix index
	for _, table := range tables {
		for m, texts := range table {
			for _, text := range texts {
				ix[bucket(text)] = append(ix[bucket(text)], phrase{text, m})
			}
		}
	}
	return &ix
}

func bucket(s string) int { return (int(s[0])*961 + int(s[1])*31 + int(s[2])) % len(index{}) }

// mark returns the marks of the phrases that start a word of s, which is in lower case.
func mark(s string) marks {
	var m marks
	inWord := false
	for i := range len(s) - 2 {
		letter := 'a' <= s[i] && s[i] <= 'z'
		if !inWord || !letter {
			for _, p := range vocabulary[bucket(s[i:])] {
				if p.marks&^m != 0 && strings.HasPrefix(s[i:], p.text) {
					m |= p.marks
				}
			}
		}
		inWord = letter
	}
	return m
}
