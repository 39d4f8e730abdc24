package survey

import (
	"bufio"
	"io"
	"path"
	"regexp"
	"strings"
)

var (
	tapStart   = regexp.MustCompile(`\A(?:#.*\n\s*)*(?:TAP version \d|1\.\.\d|(?:not )?ok \d|Bail out!)`)
	tapVersion = regexp.MustCompile(`(?m)^TAP version \d`)
	tapPoint   = regexp.MustCompile(`^(\s*)(not )?ok\b(?: \d+)?(?: -)?(.*)`)
	tapComment = regexp.MustCompile(`(?i)(?:^|\s)#\s*(todo|skip)?.*`)
)

// isTAP tells TAP, which a package manager's banner may lead, from a log that quotes some.
func isTAP(name string, head []byte) bool {
	extension := strings.ToLower(path.Ext(name))
	return extension == ".tap" || tapStart.Match(head) || extension != ".log" && tapVersion.Match(head)
}

func readTAP(r io.Reader, add func(name string, failed bool)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, searchBytes)
	failedAt := 0 // the indent of the last failure
	for lines.Scan() {
		if strings.HasPrefix(strings.TrimSpace(lines.Text()), "Bail out!") {
			add("", true)
		}
		point := tapPoint.FindStringSubmatch(lines.Text())
		if point == nil {
			continue
		}
		comment := tapComment.FindStringSubmatch(point[3])
		failed := point[2] != "" && (comment == nil || comment[1] == "")
		indent := len(point[1])
		if indent >= failedAt { // Otherwise it only sums up its subtests, which come first.
			add(tapComment.ReplaceAllString(point[3], ""), failed)
		}
		if failed || indent < failedAt {
			failedAt = indent
		}
	}
	return lines.Err()
}
