package github

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/adapters/render"
	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/text"
	"github.com/flakewarden/flakewarden/internal/text/escape"
)

// annotationsPerLevel is as many as GitHub shows for one step.
const annotationsPerLevel = 10

// Step is where a step of a GitHub Actions job reports, which takes no token.
// A field that is nil is left out.
type Step struct {
	// Log is standard output, and gets the annotations.
	Log io.Writer
	// Summary and Outputs append to the files that $GITHUB_STEP_SUMMARY and $GITHUB_OUTPUT name.
	Summary, Outputs io.Writer
}

// Write writes the report's annotations, its summary, and the outputs status,
// exit-code, blocking, real-defects, flaky and environment.
func (s Step) Write(r *Report) error {
	put := func(w io.Writer, content string) (err error) {
		if w != nil {
			_, err = io.WriteString(w, content)
		}
		return err
	}
	summary := render.Markdown(r.Assessment, render.SummaryLimit)
	return errors.Join(put(s.Log, annotations(r)), put(s.Summary, summary), put(s.Outputs, outputs(r)))
}

func outputs(r *Report) string {
	blocking, labelled := 0, map[evidence.Label]int{}
	for _, v := range r.Assessment.Verdicts {
		if v.FollowsSubtests {
			continue
		}
		labelled[v.Label]++
		if v.Blocking {
			blocking++
		}
	}
	return fmt.Sprintf("status=%s\nexit-code=%d\nblocking=%d\nreal-defects=%d\nflaky=%d\nenvironment=%d\n",
		text.Line(string(r.Assessment.Status), 20), r.Assessment.ExitCode(), blocking,
		labelled[evidence.RealDefect], labelled[evidence.Flaky], labelled[evidence.Environment])
}

func annotations(r *Report) string {
	var out strings.Builder
	shown := map[string]int{}
	annotate := func(level, place, title, message string) {
		shown[level]++
		if shown[level] <= annotationsPerLevel {
			fmt.Fprintf(&out, "::%s %stitle=%s::%s\n",
				level, place, escape.CommandProperty(title), escape.CommandData(text.Head(message, 3000)))
		}
	}
	if why := r.Assessment.Incomplete; why != "" {
		annotate("error", "", "The run is incomplete", why)
	}
	for _, group := range render.Groups(r.Assessment.Verdicts) {
		v, level := group[0], "warning"
		if v.Blocking {
			level = "error"
		}
		title := render.Label(v) + ": " + text.Line(v.Test().String(), 200)
		if len(group) > 1 {
			title += fmt.Sprintf(" and %d more", len(group)-1)
		}
		annotate(level, place(v), title, annotationText(v))
	}
	return out.String()
}

func annotationText(v evidence.Verdict) string {
	lines := slices.Clone(v.Reasons)
	for _, fact := range [][2]string{{"Certainty", string(v.Certainty)}, {"Owner", v.Owner}, {"Next", v.Next}} {
		if fact[1] != "" {
			lines = append(lines, fact[0]+": "+fact[1])
		}
	}
	return strings.TrimSpace(v.Message + "\n\n" + strings.Join(lines, "\n"))
}

// place returns the properties that put an annotation at the test, if that is known to be in the repository.
func place(v evidence.Verdict) string {
	if !filepath.IsLocal(v.File) {
		return ""
	}
	return fmt.Sprintf("file=%s,line=%d,", escape.CommandProperty(strings.ReplaceAll(v.File, `\`, "/")), max(v.Line, 1))
}
