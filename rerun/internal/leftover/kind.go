package leftover

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

// kind is what a file is for, going by its name and its first bytes.
type kind int

const (
	unknown    kind = iota
	record          // a log, a cache, a dump or compiled code
	testReport      // results or coverage
	artifact        // a picture, or data that is named as a report or a failure's trace
	product         // data in a folder of output
	newFolder
)

var (
	toolFolders = regexp.MustCompile(`(^|/)(` +
		`\.(git|hg|svn|jj|idea|vscode|flakewarden[\w-]*|venv|tox|nox|eggs|hypothesis|gradle|kotlin|m2|yarn|npm|` +
		`pnpm-store|next|nuxt|svelte-kit|turbo|nx|angular|nyc_output|build|dart_tool|terraform|\w+_cache)|` +
		`node_modules|__pycache__|site-packages|CMakeFiles|Testing/Temporary|_build|[^/]+\.egg-info|` +
		`target/(classes|test-classes|maven-[\w-]+|generated-[\w-]*sources|surefire|debug|release)|` +
		`target/(nextest|[^/]+/(debug|release|build|deps|incremental))|\.fingerprint|` +
		`build/(classes|resources|tmp|kotlin|intermediates|libs)|(bin|obj)/(Debug|Release))$`)
	toolFiles = regexp.MustCompile(`\.(py[co]|class|[jw]ar|o|a|so|dylib|dll|exe|pdb|rlib|test|tsbuildinfo|pid|sw[op])$|` +
		`-(wal|shm|journal)$|(^|/)\.(DS_Store|ninja_\w+|surefire-\w+|testmondata|test_durations|coverage(\.[\w.-]+)?)$|` +
		`(^|/)(Cargo\.lock|CACHEDIR\.TAG|\.rustc_info\.json|\.rustdoc_fingerprint\.json)$`)

	recordWords   = strings.Fields(`log logs cache caches cached eslintcache stdout stderr`)
	recordEndings = strings.Fields(`.log .err .tmp .prof .pprof .trace .hprof .dmp .dump .dumpstream
		.trx .tap .coverprofile .exec .gcda .gcno .gcov .profraw .profdata`)
	lockWords      = strings.Fields(`lock lockfile lck`)
	reportWords    = strings.Fields(`report reports results junit coverage cov htmlcov lcov jacoco cobertura`)
	productFolders = strings.Fields(`build target dist out output bin obj tmp temp artifacts screenshots videos`)
	failureWords   = strings.Fields(`fail failed failure failures error errors debug crash core dump diff actual
		received output result trace screenshot`)
	artifactEndings = strings.Fields(`.out .png .jpg .jpeg .gif .webp .webm .mp4 .zip .gz .whl .har`)
	compiledEnding  = regexp.MustCompile(`\.([cm]?js|map|d\.ts|css|wasm|py|d|cmake|ninja)$`)

	programStarts = []string{"\x7fELF", "\xcf\xfa\xed\xfe", "MZ\x90"}
	reportStart   = regexp.MustCompile(`^(mode: (set|count|atomic)\n|TN:|SF:|\{"Time":"[^"]+","Action":)|` +
		`<(testsuites?|testng-results|test-run|TestRun|coverage)[\s>]|"(numFailedTests|reportFormat)":|` +
		`"configFile":|"branch_coverage":|"statementMap":|"exitcode":|"\$report_type":`)
	baselineWord = regexp.MustCompile(`(?i)snap|baseline|golden|approved|expected|cassette|fixture|testdata`)
	word         = regexp.MustCompile(`[a-z]+`)
)

// belongsToTool reports whether only a compiler, a package manager or the like writes in a folder.
func belongsToTool(folder string) bool { return toolFolders.MatchString(folder) }

func isToolFile(name string) bool { return toolFiles.MatchString(name) }

func isLock(name string) bool { return overlap(wordsOf(path.Base(name)), lockWords) }

// kindOf goes by a file's name. A folder of sources says nothing by its name: it may be a package called "cache".
func kindOf(name string, sourceFolders map[string]bool) kind {
	ending := strings.ToLower(path.Ext(name))
	var folderWords []string
	for _, folder := range foldersOf(name) {
		if !sourceFolders[folder] {
			folderWords = append(folderWords, wordsOf(path.Base(folder))...)
		}
	}
	words := append(wordsOf(path.Base(name)), folderWords...)
	inOutput := overlap(folderWords, productFolders) || overlap(folderWords, reportWords)
	switch {
	case slices.Contains(recordEndings, ending), overlap(words, recordWords):
		return record
	case inOutput && compiledEnding.MatchString(name):
		return record
	case inOutput:
		return product
	case overlap(words, reportWords), overlap(words, failureWords), slices.Contains(artifactEndings, ending):
		return artifact
	}
	return unknown
}

// kindOfContent goes by a file's first bytes.
func kindOfContent(head []byte) kind {
	isProgram := func(start string) bool { return bytes.HasPrefix(head, []byte(start)) }
	switch {
	case reportStart.Match(head[:min(len(head), 1<<10)]):
		return testReport
	case slices.ContainsFunc(programStarts, isProgram):
		return record
	}
	return unknown
}

func wordsOf(name string) []string { return word.FindAllString(strings.ToLower(name), -1) }

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(s string) bool { return slices.Contains(b, s) })
}
