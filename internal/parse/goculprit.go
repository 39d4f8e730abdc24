package parse

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// goRepanic is the frame that ends a test which panics as failed, and only then lets the panic go on.
const goRepanic = "\ntesting.tRunner.func1"

// returnGoPanic gives a panic to the test that it ended, where the report has it in another place.
func returnGoPanic(failures []GoFailure, crash string) {
	trace := goCrashedGoroutine(crash)
	holdsIt := func(f GoFailure) bool { return !f.Unfinished && GoCrash(f.Said) != "" }
	if !strings.Contains(trace, goRepanic) || slices.ContainsFunc(failures, holdsIt) {
		return
	}
	named := goTestInTrace(trace)
	for i, f := range slices.Backward(failures) {
		if f.Name == named && !f.Unfinished {
			failures[i].Said = Join(f.Said, crash)
			return
		}
	}
}

// goSuspects returns the way to tell whether a test is unfinished and may be what
// ended the process. Where nothing names one, any running test may be.
func goSuspects(failures []GoFailure, crash string) func(GoFailure) bool {
	if hung := goHungTests(crash); len(hung) > 0 {
		return func(f GoFailure) bool { return f.Unfinished && hung[f.Name] }
	}
	trace := goCrashedGoroutine(crash)
	named := goTestInTrace(trace)
	under := func(f GoFailure) bool {
		return named == "" || f.Name == named || strings.HasPrefix(f.Name, named+"/")
	}
	culpritEnded := strings.Contains(trace, goRepanic) &&
		slices.ContainsFunc(failures, func(f GoFailure) bool { return !f.Unfinished && under(f) })
	return func(f GoFailure) bool {
		return f.Unfinished && !culpritEnded && under(f) && (!f.Paused || f.Name == named)
	}
}

var (
	goRunningList = regexp.MustCompile(`^panic: test timed out .*\n\s*running tests:((?:\n\s*\S+ \(\S+\))+)`)
	goRunningTest = regexp.MustCompile(`(\S+) \((\S+)\)`)
)

// goHungTests returns those that a time-out lists as running, but for any that only started long after another.
func goHungTests(crash string) map[string]bool {
	list := goRunningList.FindStringSubmatch(crash)
	if list == nil {
		return nil
	}
	type running struct {
		name string
		age  time.Duration
	}
	var tests []running
	for _, m := range goRunningTest.FindAllStringSubmatch(list[1], -1) {
		age, _ := time.ParseDuration(m[2]) // One that cannot be read has only just started.
		tests = append(tests, running{m[1], age})
	}
	slices.SortFunc(tests, func(a, b running) int { return cmp.Compare(b.age, a.age) })
	hung := map[string]bool{}
	for _, t := range tests {
		oldest := slices.IndexFunc(tests, func(u running) bool { return !strings.HasPrefix(t.name, u.name+"/") })
		hung[t.name] = tests[oldest].age <= 2*t.age+time.Second // Ages are rounded to seconds.
	}
	return hung
}

var goActiveGoroutine = regexp.MustCompile(`^.*\[(?:running|syscall)`)

// goCrashedGoroutine returns the trace of the goroutine that crashed, which the runtime prints first.
// A deadlock has none, and a signal from outside finds any goroutine at all.
func goCrashedGoroutine(crash string) string {
	_, trace, _ := strings.Cut(crash, "\ngoroutine ")
	if !goActiveGoroutine.MatchString(trace) || strings.HasPrefix(crash, "SIGQUIT") {
		return ""
	}
	trace, _, _ = strings.Cut(trace, "\ngoroutine ")
	return trace
}

// goTestFrame is a frame of a test function or of a closure in one, and not of a method.
var goTestFrame = regexp.MustCompile(`(?m)^(?:created by )?(?:\S*/)?[^./\s]+\.` +
	`((?:Test|Fuzz|Example)(?:[\p{Lu}\pN_][\pL\pN_]*)?)(?:[.( ].*)?\n.*_test\.go:\d`)

// goTestInTrace returns the top-level test that the goroutine ran or was started by, or "".
func goTestInTrace(trace string) string {
	for _, m := range slices.Backward(goTestFrame.FindAllStringSubmatch(trace, -1)) {
		if m[1] != "TestMain" {
			return m[1]
		}
	}
	return ""
}
