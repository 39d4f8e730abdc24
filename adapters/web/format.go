package web

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/flakewarden/flakewarden/adapters/insight"
	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
	"github.com/flakewarden/flakewarden/route"
)

func templateFuncs() template.FuncMap {
	return template.FuncMap{
		"href": href, "testHref": testHref,
		"runHref": runHref, "failureHref": failureHref, "failureAnchor": failureAnchor,
		"proposalHref": proposalHref, "quarantineHref": quarantineHref, "eventHref": eventHref,
		"pick": pickValue, "pickAll": func(all []insight.Proposal) string { return pickValue(all...) },
		"maxReason": func() int { return maxReason }, "maxDays": func() int { return route.MaxDays },

		"list":   func(items ...any) []any { return items },
		"words":  words,
		"number": text.Thousands,
		"count": func(n int, noun string) string {
			return text.Thousands(n) + strings.TrimLeft(text.Count(n, noun), "0123456789")
		},
		"percent": percent, "impact": func(score float64) string { return fmt.Sprintf("%.2f", score) },
		"share": share,
		"date":  date, "duration": duration,
		"minute": func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04") + " UTC" },
		"left":   left,
		"commit": text.ShortCommit, "line": text.Line, "ends": text.Ends, "spelled": escape.SpelledOut,
		"place": text.Place, "some": text.Some, "base": path.Base, "dir": path.Dir,

		"headline": render.Headline, "tally": render.Tally, "label": render.Label,
		"labels": labels, "severities": severities,

		"buildsChart": buildsChart, "rateChart": rateChart, "strip": historyStrip,
		"labelBar":    func(n map[evidence.Label]int) []segment { return segments(labels(), n) },
		"severityBar": severityBar,
		"changeLines": changeLines, "image": image,
	}
}

func words(name any) string { return text.Spaced(fmt.Sprint(name)) }

func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

// percent never rounds something to nothing.
func percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share < 0.1:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*share), ".0") + "%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

func date(t time.Time) string { return t.UTC().Format("2 Jan 2006") }

// duration rounds to one unit, since it is a sum over many builds.
func duration(seconds float64) string {
	switch {
	case seconds < 1:
		return "<1 s"
	case seconds < 120:
		return fmt.Sprintf("%.0f s", seconds)
	case seconds < 2*3600:
		return fmt.Sprintf("%.0f min", seconds/60)
	}
	return text.Thousands(int(math.Round(seconds/3600))) + " h"
}

func left(now, end time.Time) string {
	if d := end.Sub(now); d < 2*day {
		return text.Count(int(math.Ceil(d.Hours())), "hour")
	}
	return text.Count(int(end.Sub(now).Round(day)/day), "day")
}

type changeLine struct{ Class, Text string }

// changeLines returns all of the diff or of the new text, and nothing for a binary file.
func changeLines(c *route.Change) []changeLine {
	if !utf8.Valid(c.Content) || bytes.IndexByte(c.Content, 0) >= 0 {
		return nil
	}
	var lines []changeLine
	class := "header"
	for line := range strings.Lines(cmp.Or(c.Diff, string(c.Content))) {
		switch {
		case c.Diff == "":
			class = "added"
		case strings.HasPrefix(line, "@@"):
			class = "hunk"
		case class != "header":
			class = map[byte]string{'+': "added", '-': "removed"}[line[0]]
		}
		lines = append(lines, changeLine{class, escape.SpelledOut(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))})
	}
	return lines
}

// image puts a new baseline into the page itself, so that it is the one that the
// digest covers. Sniffing never answers SVG, which could hold a script.
func image(c *route.Change) template.URL {
	kind := http.DetectContentType(c.Content)
	if !strings.HasPrefix(kind, "image/") {
		return ""
	}
	return template.URL("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(c.Content))
}
