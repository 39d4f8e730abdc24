package intake

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/redact"
	"github.com/flakewarden/flakewarden/internal/symptom"
	"github.com/flakewarden/flakewarden/internal/text"
)

const (
	maxPlaces    = 200 // in the Source of one failure
	maxStatement = 300 // bytes, without the number of a repeat
)

// sources fills in the Source of one run's failures. It is safe for concurrent use.
type sources struct {
	read func(test evidence.Test, file string) []byte

	mu     sync.Mutex
	byName map[suiteFile]*sourceFile // nil for a file that was not found
	// byContent spares the many suites that name one file from each taking it apart.
	byContent map[string]*sourceFile
}

// suiteFile names a file. What a bare or relative name stands for depends on the suite.
type suiteFile struct{ suite, file string }

// fill sets the Source of a failure whose text is scrubbed. The caller's map is not changed.
func (s *sources) fill(r *evidence.Result) {
	r.Source = scrubSource(r.Source)
	if r.Source != nil || s.read == nil {
		return
	}
	sites := symptom.Sites(*r)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, site := range sites {
		if site.File == "" || site.Line <= 0 || len(r.Source) == maxPlaces {
			continue
		}
		statement, nth := s.file(r.Test, site.File).statementAt(site.Line)
		if statement == "" {
			continue
		}
		if nth > 1 {
			statement += " #" + strconv.Itoa(nth)
		}
		if r.Source == nil {
			r.Source = map[string]string{}
		}
		r.Source[Detail(site.Place())] = statement
	}
}

func (s *sources) file(test evidence.Test, name string) *sourceFile {
	key := suiteFile{test.Suite, name}
	file, asked := s.byName[key]
	if asked {
		return file
	}
	if s.byName == nil {
		s.byName, s.byContent = map[suiteFile]*sourceFile{}, map[string]*sourceFile{}
	}
	content := s.read(test, name)
	if file = s.byContent[string(content)]; file == nil && len(content) > 0 {
		file = newSourceFile(content, path.Ext(name))
		s.byContent[string(content)] = file
	}
	s.byName[key] = file
	return file
}

var repeatNumber = regexp.MustCompile(` #\d{1,7}$`)

// scrubSource returns a copy that is fit to keep, or nil if nothing is left.
func scrubSource(given map[string]string) map[string]string {
	if len(given) == 0 {
		return nil
	}
	kept := map[string]string{}
	for _, place := range slices.Sorted(maps.Keys(given)) {
		number := repeatNumber.FindString(given[place])
		statement := scrubStatement(strings.TrimSuffix(given[place], number))
		if statement != "" && len(kept) < maxPlaces {
			kept[Detail(place)] = statement + number
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return kept
}

// scrubStatement returns s redacted, bounded and on one line. Doing it again changes nothing.
func scrubStatement(s string) string {
	// Joining and cutting can each make what is left look like a secret.
	const rounds = 4
	for range rounds {
		before := s
		s = text.Ends(strings.Join(strings.Fields(redact.Secrets(text.Clean(s))), " "), maxStatement)
		if s == before {
			return s
		}
	}
	return ""
}
