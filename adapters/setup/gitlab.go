package setup

import (
	"cmp"
	"path"
	"strings"

	"github.com/kballard/go-shellquote"
)

// includedFile is for a repository that has a gitlabFile of its own.
const gitlabFile, includedFile = ".gitlab-ci.yml", ".gitlab/flakewarden.yml"

func (p *planner) planGitLab() {
	with := values{Source: p.source}
	if beside := "https://" + p.host + "/" + path.Dir(p.project) + "/flakewarden.git"; p.host != "" && writable(beside) {
		with.Source = cmp.Or(with.Source, beside)
	}
	with.Source = cmp.Or(with.Source, "https://gitlab.example.com/acme/flakewarden.git")

	var added bool
	switch existing := p.read(gitlabFile); {
	case strings.Contains(existing, "flakewarden"):
		p.Files = append(p.Files, File{Path: gitlabFile, Exists: true})
	case p.exists(gitlabFile):
		added = p.add(includedFile, "gitlab-ci.yml", with)
		p.advise("In %s, add:\n  include:\n    - local: %s", gitlabFile, includedFile)
		example := Suite{Command: "YOUR COMMAND"}
		if len(p.Suites) > 0 {
			example = p.Suites[0]
		}
		p.advise("Give each test job \"extends: .flakewarden\", and run its tests as in:\n  %s\n"+
			"A job's own cache, artifacts or after_script replaces the inherited one, so join the two. "+
			"A job with needs must also need flakewarden-build.", example.judged(`"$FLAKEWARDEN"`))
	case len(p.Suites) == 0:
		p.advise(noSuite)
	default:
		with.Suites = p.jobs("")
		added = p.add(gitlabFile, "gitlab-ci.yml", with)
		p.advise("Check that each job in %s has the image and the services that its tests need.", gitlabFile)
	}
	if added && p.source == "" {
		p.advise("Push a copy of flakewarden's repository to %s, or change that address.", with.Source)
	}
}

// image returns that of the job's first language.
func image(j job) string {
	for _, t := range j.tools {
		if t.image != "" {
			return t.image
		}
	}
	return "buildpack-deps:stable"
}

// script returns the lines of a job, which start at the root.
func script(j job) (lines []string) {
	at := "."
	enter := func(dir string) {
		if dir != at {
			lines, at = append(lines, `cd "$CI_PROJECT_DIR"/`+shellquote.Join(dir)), dir
		}
	}
	for _, t := range j.tools {
		if t.inImage != "" {
			lines = append(lines, t.inImage)
		}
		for _, line := range t.Install {
			enter(t.Dir)
			lines = append(lines, line)
		}
	}
	enter(j.Dir)
	return append(lines, j.judged(`"$FLAKEWARDEN"`))
}
