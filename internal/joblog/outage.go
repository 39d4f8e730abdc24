package joblog

import (
	"regexp"
	"slices"
)

var outagePhrases = map[marks][]string{
	outageWord: {
		"outage", "incident", "partition", "maintenance", "restarted", "rebooted", "down ", "is down", "was down",
		"went down", "been down", "offline", "degraded", "unavailable", "unreachable", "502", "503", "504", "5xx",
	},
	// A job that watched its own server fail to start.
	waiting: {"wait", "health", "readiness", "liveness", "probe", "giving up", "gave up"},
}

var (
	declaredOutage = regexp.MustCompile(`\b(?:outages?|incidents?|network partition|maintenance window|` +
		`(?:under|down for|scheduled) maintenance)\b|` +
		`\b(?:db|database|server|service|broker|cluster|node|host|runner|agent|gateway|proxy|registry|provider) ` +
		`(?:was |is |has been |went )?(?:restarted|rebooted|down|offline|degraded)\b`)
	// lastingOutage says that something was away for a stretch of time. A server logs each of its
	// own errors as it happens; only someone who watches it can say how long they went on.
	lastingOutage = regexp.MustCompile(`\w (?:(?:return|answer|respond|serv)(?:ed|ing) (?:with )?(?:http )?` +
		`(?:50[234]|5xx)s?(?: [a-z-]+){0,2}|` +
		`(?:was|were|is|are|been) (?:unavailable|unreachable|down|offline)) ` +
		`(?:for (?:about |over |nearly |the (?:last|past) |~)?\d+ ?(?:[smh]|secs?|seconds|mins?|minutes?|hours?)(?:\b|\d)|` +
		`(?:from|between|since) \d\d?:\d\d)`)
	negation = regexp.MustCompile(`\b(?:no|not|none|never|without|zero|resolved|closed|if|test\w*|drill)\b|(?:^| )0 |` +
		`(?:/\S*|[_.-])(?:incident|outage)|(?:incident|outage)s?[/_.]\w`)
	clauseEnd = regexp.MustCompile(`;|\. `)
)

// reportsOutage reports whether the line is an operator's or a monitor's word that something was away.
func (l line) reportsOutage() bool {
	if !l.any(outageWord) || l.any(recovery) || l.onlyWarns() {
		return false
	}
	return slices.ContainsFunc(clauseEnd.Split(l.says, -1), func(clause string) bool {
		lasting := lastingOutage.MatchString(clause) && !l.any(waiting|loopback)
		return (lasting || declaredOutage.MatchString(clause)) && !negation.MatchString(clause)
	})
}
