package codec

import (
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/flakewarden/flakewarden/evidence"
)

// A Digest stands for a string of any length and content.
type Digest [16]byte

// DigestOf returns the digest of s.
func DigestOf(s string) Digest {
	sum := sha256.Sum256([]byte(s))
	return Digest(sum[:])
}

// longText is the size from which a text is stored apart from its run.
const longText = 512

// detailsWriter writes the rest of a run: what the summary lacks, and every
// attempt of the tests that failed, so that those are read without any slice.
type detailsWriter struct {
	writer
	labels *labeller
	texts  map[Digest]string
}

// packDetails returns the details, and the long texts that they refer to.
func (p *Packer) packDetails(
	run *evidence.Run, results []*evidence.Result, labels *labeller,
) ([]byte, map[Digest]string) {
	w := detailsWriter{labels: labels, texts: map[Digest]string{}}
	w.run(run)
	w.results(results)
	w.additions(run, results)
	return p.Compress(w.data), w.texts
}

func (w *detailsWriter) run(run *evidence.Run) {
	w.string(run.Variant)
	w.string(run.URL)
	w.list(run.ChangedFiles, w.string)
	w.list(run.CommitMessages, w.string)
	w.text(run.Log)
	w.string(run.Incomplete)
	last := 0
	w.list(run.Reports, func(report string) {
		index := w.labels.index(report)
		w.int(int64(index - last))
		last = index
	})
	w.int(int64(run.ExpectedReports))
}

func (w *detailsWriter) list(items []string, write func(string)) {
	w.uint(flags(items != nil))
	w.uint(len(items))
	for _, item := range items {
		write(item)
	}
}

func (w *detailsWriter) text(s string) {
	w.uint(flags(len(s) >= longText))
	if len(s) >= longText {
		digest := DigestOf(s)
		w.texts[digest] = s
		s = string(digest[:])
	}
	w.string(s)
}

// resultFlags is how many flags a result has. Its repeat lies above them, as a label.
const resultFlags = 4

func (w *detailsWriter) results(results []*evidence.Result) {
	w.uint(len(results))
	for _, r := range results {
		w.string(r.Suite)
		w.string(r.Name)
		w.string(r.Variant)
		w.string(string(r.Outcome))
		w.int(millis(r.Seconds))
		w.string(r.Signature.Exact)
		w.string(r.Signature.Loose)
		w.int(int64(r.Stage))
		w.uint(w.labels.index(r.Host))
		w.uint(w.labels.index(r.Report))
		w.uint(flags(r.Cached, r.Namesake, r.Retried, r.Element != nil) | w.labels.index(string(r.Repeat))<<resultFlags)
		if r.Element != nil {
			w.string(r.Element.Selector)
			w.string(string(r.Element.Fate))
			w.string(r.Element.Replacement)
		}
		w.string(r.File)
		w.int(int64(r.Line))
		if r.Outcome == evidence.Fail {
			w.text(r.Message)
			w.text(r.Stack)
			w.text(r.DOMDiff)
		}
	}
}

// additions writes what the runs of version 1 end without.
func (w *detailsWriter) additions(run *evidence.Run, results []*evidence.Result) {
	hasSource := slices.ContainsFunc(results, func(r *evidence.Result) bool { return len(r.Source) > 0 })
	hasExperiments := len(run.Experiments) > 0
	w.uint(flags(run.AllowEmpty, run.AddedUp, hasSource, run.Seed != "", hasExperiments, run.RanToEnd))
	w.string(run.RetryNote)
	if run.Seed != "" {
		w.string(run.Seed)
	}
	if hasExperiments {
		w.experiments(run.Experiments)
	}
	if !hasSource {
		return
	}
	for _, r := range results {
		w.uint(len(r.Source))
		for _, place := range slices.Sorted(maps.Keys(r.Source)) {
			w.string(place)
			w.string(r.Source[place])
		}
	}
}

// Gaps are the places in unpacked runs where long texts belong.
type Gaps map[Digest][]*string

type detailsReader struct {
	reader
	summary *Summary
	gaps    Gaps
}

// Details returns the run with only the results of the tests that failed. It has
// no project yet, and no long texts: their places are added to gaps.
func (p *Packer) Details(summary *Summary, sealed []byte, gaps Gaps) (*evidence.Run, error) {
	data, err := p.Expand(sealed)
	if err != nil {
		return nil, err
	}
	r := detailsReader{reader: reader{data: data}, summary: summary, gaps: gaps}
	run := r.run()
	if n := r.count(); n > 0 {
		run.Results = make([]evidence.Result, n)
	}
	for i := range run.Results {
		r.result(&run.Results[i])
	}
	if r.more() {
		r.additions(run)
	}
	return run, r.err
}

func (r *detailsReader) additions(run *evidence.Run) {
	set := r.uint()
	run.AllowEmpty, run.AddedUp, run.RanToEnd = set&1 != 0, set&2 != 0, set&32 != 0
	run.RetryNote = r.string()
	if hasSeed := set&8 != 0; hasSeed {
		run.Seed = r.string()
	}
	if hasExperiments := set&16 != 0; hasExperiments {
		run.Experiments = r.experiments()
	}
	if hasSource := set&4 != 0; hasSource {
		for i := range run.Results {
			run.Results[i].Source = r.source()
		}
	}
}

func (r *detailsReader) source() map[string]string {
	n := r.count()
	if n == 0 {
		return nil
	}
	source := make(map[string]string, n)
	for range n {
		place := r.string()
		source[place] = r.string()
	}
	return source
}

func (r *detailsReader) run() *evidence.Run {
	info := r.summary.Info
	run := &evidence.Run{
		ID: info.ID, Time: info.Time, Commit: info.Commit, Branch: info.Branch,
		Author: info.Author, Untrusted: info.Untrusted,
		Variant: r.string(), URL: r.string(), ChangedFiles: r.list(r.string), CommitMessages: r.list(r.string),
	}
	r.text(&run.Log)
	run.Incomplete = r.string()
	index := 0
	run.Reports = r.list(func() string {
		index += int(r.int())
		return r.summary.label(index)
	})
	run.ExpectedReports = int(r.int())
	return run
}

func (r *detailsReader) list(read func() string) []string {
	known, items := r.uint() != 0, make([]string, r.count())
	if !known {
		return nil
	}
	for i := range items {
		items[i] = read()
	}
	return items
}

func (r *detailsReader) text(into *string) {
	if long := r.uint() != 0; !long {
		*into = r.string()
		return
	}
	var digest Digest
	copy(digest[:], r.bytes())
	r.gaps[digest] = append(r.gaps[digest], into)
}

func (r *detailsReader) result(res *evidence.Result) {
	res.Test = evidence.Test{Suite: r.string(), Name: r.string(), Variant: r.string()}
	res.Outcome = evidence.Outcome(r.string())
	res.Seconds = float64(r.int()) / 1000
	res.Signature = evidence.Signature{Exact: r.string(), Loose: r.string()}
	res.Stage = evidence.Stage(r.int())
	res.Host, res.Report = r.summary.label(r.uint()), r.summary.label(r.uint())
	set := r.uint()
	res.Cached, res.Namesake, res.Retried = set&1 != 0, set&2 != 0, set&4 != 0
	res.Repeat = evidence.Repeat(r.summary.label(set >> resultFlags))
	if set&8 != 0 {
		res.Element = &evidence.Element{Selector: r.string(), Fate: evidence.Fate(r.string()), Replacement: r.string()}
	}
	res.File, res.Line = r.string(), int(r.int())
	if res.Outcome == evidence.Fail {
		r.text(&res.Message)
		r.text(&res.Stack)
		r.text(&res.DOMDiff)
	}
}
