package redact

import (
	"regexp"
	"strings"
)

// shortFlags take a password in some programs, and something else in others.
var shortFlags = []struct {
	flag     string
	programs map[string]bool
	// attached is set if the password has to follow with no space, and withUser if it follows "user:".
	attached, withUser bool
}{
	{flag: "-p", programs: setOf(`mysql mysqldump mysqladmin mariadb mariadb-dump 7z`), attached: true},
	{flag: "-p", programs: setOf(`login sshpass mongo mongosh mongodump mongorestore cqlsh twine`)},
	{flag: "-P", programs: setOf(`sqlcmd bcp zip unzip`)},
	{flag: "-a", programs: setOf(`redis-cli valkey-cli`)},
	{flag: "-w", programs: setOf(`ldapsearch ldapadd ldapmodify ldapwhoami`)},
	{flag: "-u", programs: setOf(`curl`), withUser: true},
	{flag: "-U", programs: setOf(`curl`), withUser: true},
	{flag: "--user", programs: setOf(`curl`), withUser: true},
	{flag: "--proxy-user", programs: setOf(`curl`), withUser: true},
}

// shortFlagPasswords finds the passwords after shortFlags, in a command line or a list of arguments.
func shortFlagPasswords(found []span, s string) []span {
	for i := 0; ; i++ {
		n := strings.IndexByte(s[i:], '-')
		if n < 0 {
			return found
		}
		if i += n; !isOneOf(byteAt(s, i-1), " \t\"'") {
			continue
		}
		if p := shortFlagPassword(s, i); !p.empty() {
			found, i = append(found, p), p.end-1
		}
	}
}

var nextArgument = regexp.MustCompile(`^` + betweenArguments)

func shortFlagPassword(s string, i int) span {
	for _, f := range shortFlags {
		if !strings.HasPrefix(s[i:], f.flag) || !isArgumentOf(f.programs, s, i) {
			continue
		}
		end := i + len(f.flag)
		gap := nextArgument.FindString(textAfter(s, end))
		if f.attached && gap != "" {
			continue
		}
		v := valueAt(s, end+len(gap))
		if f.withUser {
			user, _, _ := strings.Cut(v.in(s), ":")
			v.start = min(v.start+len(user)+1, v.end)
		}
		password := v.in(s)
		ports := strings.Contains(password, ":") && consistsOf(password, digits+":.")
		longFlag := gap == "" && !f.attached && consistsOf(password, lowerCase+"-")
		if !isPlaceholder(password) && password[0] != '-' && !ports && !longFlag && !isSmallNumber(password) {
			return v.span
		}
	}
	return span{}
}

// isArgumentOf reports whether one of the programs stands before i in the same command.
func isArgumentOf(programs map[string]bool, s string, i int) bool {
	joined := strings.ReplaceAll(s[max(0, i-reach):i], "\\\n", " ")
	command := joined[strings.LastIndexAny(joined, "\n|;")+1:]
	if n := strings.LastIndex(command, "&&"); n >= 0 {
		command = command[n:]
	}
	for word := range strings.FieldsSeq(command) {
		word = strings.TrimRight(word, `"',`)
		word = word[strings.LastIndexAny(word, "\"'`[(")+1:]
		if _, inFolder, ok := strings.Cut(word, "bin/"); ok {
			word = inFolder
		}
		if programs[strings.TrimSuffix(word, ".exe")] {
			return true
		}
	}
	return false
}
