// Package golang is the front end for Go.
package golang

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// Language returns the front end.
func Language() *syntax.Language {
	return &syntax.Language{
		Name: "go", Parse: parse, Vocabulary: vocabulary(), Refine: refine, Tests: tests, PackageScope: true,
		GoesOn: goesOn, Tick: 1e-9,
		Units: map[string]float64{
			"Nanosecond": 1e-9, "Microsecond": 1e-6, "Millisecond": 1e-3, "Second": 1, "Minute": 60, "Hour": 3600,
		},
	}
}

func vocabulary() syntax.Vocabulary {
	return syntax.NewVocabulary(map[syntax.Role]string{
		0: `fmt.* errors.* log.* log/slog.* status.* xerrors.* zap.* math/rand.New math/rand.NewZipf assert.New require.New
			net/http.Error strings.Join bytes.Join path.Join`,
		syntax.Sleep: `time.Sleep`,
		syntax.Clock: `time.Now`,
		syntax.Since: `time.Since`,
		syntax.Timer: `time.AfterFunc time.NewTicker time.Tick`,
		syntax.Deadline: `time.After time.NewTimer context.WithTimeout context.WithTimeoutCause
			context.WithDeadline .SetDeadline .SetReadDeadline .SetWriteDeadline`,

		syntax.FakeClock | syntax.Subtest: `testing/synctest.Test testing/synctest.Run`,
		syntax.FakeClock:                  `testing/synctest.Wait`,

		syntax.Poll:                  `.Poll .PollImmediate .PollUntilContextTimeout .WaitFor .waitFor .Retry .eventually`,
		syntax.Poll | syntax.Assert:  `.Eventually .Eventuallyf .EventuallyWithT .EventuallyWithTf .Consistently .Never`,
		syntax.Assert | syntax.Equal: `.Equal .Equalf .EqualValues .Exactly .Equals`,
		syntax.Assert | syntax.Loose: `.ElementsMatch .ConsistOf .InDelta .InEpsilon .WithinDuration`,
		syntax.Assert: `.NoError .NotNil .Nil .True .False .Len .Empty .NotEmpty .NotEqual
			.Less .LessOrEqual .Greater .GreaterOrEqual .ErrorIs .ErrorContains
			.Expect .Assert .Should .ShouldNot .To .ToNot .NotTo
			.AssertExpectations .AssertCalled .AssertNotCalled .AssertNumberOfCalls So convey.So`,
		syntax.Equal: `reflect.DeepEqual slices.Equal bytes.Equal cmp.Equal cmp.Diff`,
		syntax.Fail:  `.Fatal .Fatalf .Errorf .Fail .FailNow .Failf testing.T().Error testing.TB().Error panic`,

		syntax.Random:    `math/rand.* rand.*`,
		syntax.Seed:      `math/rand.Seed math/rand.NewSource math/rand.NewPCG math/rand.NewChaCha8 rand.NewSource rand.Seed`,
		syntax.SetEnv:    `os.Setenv os.Unsetenv os.Clearenv syscall.Setenv`,
		syntax.Chdir:     `os.Chdir`,
		syntax.Sandbox:   `.Setenv .Chdir`,
		syntax.Cleanup:   `.Cleanup .DeferCleanup`,
		syntax.Append:    `append .WriteString fmt.Fprintf fmt.Fprint fmt.Fprintln`,
		syntax.Unordered: `maps.Keys maps.Values maps.All`,
		syntax.Sequence:  `slices.Collect`,
		syntax.Sort: `sort.* slices.Sort slices.SortFunc slices.SortStableFunc
			slices.Sorted slices.SortedFunc .Sort cmpopts.SortSlices`,

		syntax.Open: `os.Open os.OpenFile database/sql.Open
			net/http/httptest.NewServer net/http/httptest.NewTLSServer`,
		syntax.Open | syntax.WriteFile: `os.Create`,
		syntax.Open | syntax.TempPath:  `os.CreateTemp io/ioutil.TempFile`,
		syntax.Close:                   `.Close .Stop .GracefulStop .Shutdown`,
		syntax.WriteFile:               `os.WriteFile io/ioutil.WriteFile os.Mkdir os.MkdirAll`,
		syntax.TempRoot:                `os.TempDir`,
		syntax.JoinPath:                `path/filepath.Join`,
		syntax.TempPath:                `os.MkdirTemp io/ioutil.TempDir .TempDir`,

		syntax.Request | syntax.Open: `net.Dial net.DialTimeout crypto/tls.Dial`,
		syntax.Request: `net/http.Get net/http.Head net/http.Post net/http.PostForm
			net/http.DefaultClient.* net/http.Client().Get net/http.Client().Post
			net/http.Client().Head net/http.Client().Do net.LookupHost net.LookupIP
			net.Dialer().Dial net.Dialer().DialContext net/smtp.Dial grpc.Dial`,
		syntax.Address:              `net/http.NewRequest net/http.NewRequestWithContext`,
		syntax.Listen | syntax.Open: `net.Listen net.ListenPacket net.ListenTCP net.ListenUDP crypto/tls.Listen`,
		syntax.Listen: `net/http.ListenAndServe net/http.ListenAndServeTLS
			net/http.Server().ListenAndServe net/http.Server().ListenAndServeTLS`,
		syntax.MockNet: `import:httpmock import:gock import:recorder`,

		syntax.Spawn:    `errgroup.Group().Go errgroup.WithContext().Go sync.WaitGroup().Go`,
		syntax.Detach:   `time.AfterFunc context.AfterFunc net/http.HandlerFunc .HandleFunc`,
		syntax.Join:     `.Wait`,
		syntax.Signal:   `close .Done .Store .Signal .Broadcast`,
		syntax.Lock:     `.Lock .RLock sync/atomic.* sync.Once().Do`,
		syntax.Parallel: `.Parallel`,
		syntax.Subtest:  `.Run`,
		syntax.Process:  `os/exec.Command os/exec.CommandContext os.StartProcess`,
		syntax.Mock:     `.EXPECT .On gomock.NewController`,
		syntax.Skip:     `.Skip .Skipf .SkipNow`,
	})
}

func refine(n *syntax.Node) {
	switch n.Kind {
	case syntax.Binary:
		if n.Text == "==" || n.Text == "!=" {
			n.Roles |= syntax.Equal
		}
	case syntax.Collection:
		if n.Path == "map" {
			n.Roles |= syntax.Unordered
		}
	case syntax.Call:
		refineCall(n)
	}
}

func refineCall(n *syntax.Node) {
	if exitsGoroutine(n) {
		n.Roles |= syntax.Halt
	}
	switch module, _, _ := strings.Cut(n.Path, "."); {
	case n.Text == "Done" && n.Parent.Kind != syntax.Statement && n.Parent.Kind != syntax.Deferred:
		n.Roles &^= syntax.Signal // a context's, which gives a channel
	case n.Is(syntax.Poll) && takesCondition(n):
		n.Roles |= syntax.Detach
	case n.Path == "make" && len(n.Kids) > 1 && n.Kids[1].Path == "map":
		n.Roles |= syntax.Unordered
	case n.Path == "time.After" && awaitedAlone(n):
		n.Roles, n.Parent.Roles = syntax.Sleep, 0
	case n.Text == "Equal" && len(n.Args()) == 1:
		n.Roles = syntax.Equal // a method or a matcher, not an assertion
	case (module == "require" || module == "assert" || module == "testutil") && n.Text != "New" && !n.Is(syntax.Fail):
		n.Roles |= syntax.Assert
	case n.Parent.Kind == syntax.Statement && assertsIfDropped(n):
		n.Roles |= syntax.Assert
	case n.Is(syntax.Subtest) && n.Last().Kind != syntax.Func:
		n.Roles &^= syntax.Subtest
	}
}

// assertsIfDropped reports whether a call has a name that a suite's assertions share with functions that give a value.
func assertsIfDropped(n *syntax.Node) bool {
	switch n.Text {
	case "Contains", "NotContains", "Zero", "NotZero", "Positive":
		return n.Receiver() != nil && n.Callee() == nil
	case "Check":
		return n.Receiver() != nil && strings.HasSuffix(n.Receiver().Path, ".C()")
	}
	return false
}

// exitsGoroutine reports whether a call may end in FailNow or SkipNow.
func exitsGoroutine(n *syntax.Node) bool {
	switch n.Text {
	case "FailNow", "FailNowf":
		return true
	case "Fatal", "Fatalf", "Skip", "Skipf", "SkipNow":
		if strings.HasPrefix(n.Path, "testing.") || strings.Contains(n.Path, ".T().") {
			return true
		}
	}
	return n.Text != "New" && isRequire(n)
}

func isRequire(n *syntax.Node) bool {
	return strings.HasPrefix(n.Path, "require.") || strings.Contains(n.Path, ".Require().")
}

// takesCondition reports whether a poll is testify's, which tries its condition on another goroutine.
func takesCondition(n *syntax.Node) bool {
	const fewest = 3 // the condition, a limit and an interval
	name := strings.TrimSuffix(n.Text, "f")
	return (name == "Eventually" || name == "Never") && n.Receiver() != nil && len(n.Args()) >= fewest
}

// awaitedAlone reports whether receiving from n is a statement of its own, and not a case of a select.
func awaitedAlone(n *syntax.Node) bool {
	return n.Parent.Kind == syntax.Await && n.Parent.Parent.Kind == syntax.Statement && !opensCase(n.Parent.Parent)
}

func opensCase(statement *syntax.Node) bool {
	arm := statement.Parent
	return arm.Kind == syntax.Case && arm.Parent.Kind == syntax.Select && arm.Kids[0] == statement
}

// goesOn takes a failure to be like t.Error's unless it is known to be like t.Fatal's.
func goesOn(calls []*syntax.Node) bool {
	return !slices.ContainsFunc(calls, func(call *syntax.Node) bool {
		helper := call.Callee()
		if helper == nil {
			return halts(call)
		}
		onlyNotes := func(n *syntax.Node) bool { return n.Is(syntax.Assert|syntax.Fail) && !halts(n) }
		return slices.ContainsFunc(helper.All(), halts) && !slices.ContainsFunc(helper.All(), onlyNotes)
	})
}

// halts reports whether n is a call that ends the test when it fails.
func halts(n *syntax.Node) bool {
	if n.Kind != syntax.Call {
		return false
	}
	switch n.Text {
	case "Fatal", "Fatalf", "FailNow", "FailNowf", "panic", "Require",
		"Expect", "To", "ToNot", "NotTo", "Should", "ShouldNot": // Gomega
		return true
	case "Fail": // Ginkgo's, and not t.Fail.
		if n.Receiver() == nil {
			return true
		}
	}
	return isRequire(n)
}

func tests(f *syntax.File) []*syntax.Test {
	var found []*syntax.Test
	setup, teardown := map[string][]*syntax.Node{}, map[string][]*syntax.Node{}
	functions := f.Root.Only(syntax.Func)
	for _, fn := range functions {
		switch name := strings.ToLower(fn.Text); name {
		case "setuptest", "setupsuite", "setupsubtest", "beforetest":
			setup[fn.Path] = append(setup[fn.Path], fn)
		case "teardowntest", "teardownsuite", "teardownsubtest", "aftertest":
			teardown[fn.Path] = append(teardown[fn.Path], fn)
		}
	}
	for _, fn := range functions {
		if !isTest(fn) {
			continue
		}
		t := &syntax.Test{Name: fn.Text, Node: fn}
		if fn.Path != "" {
			t.Suite, t.Setup, t.Teardown = []string{fn.Path}, setup[fn.Path], teardown[fn.Path]
		}
		found = append(found, t)
	}
	for _, n := range f.Root.Only(syntax.Import) {
		if n.Path == "ginkgo" {
			return append(found, ginkgo().Find(f.Root)...)
		}
	}
	return found
}

func isTest(fn *syntax.Node) bool {
	rest, ok := strings.CutPrefix(fn.Text, "Test")
	first, _ := utf8.DecodeRuneInString(rest)
	if fn.Path != "" {
		return ok // suites run every method with the prefix
	}
	return ok && !unicode.IsLower(first) && (rest != "Main" || len(fn.Kids) > 0 && fn.Kids[0].Path == "testing.T")
}

func ginkgo() syntax.Specs {
	return syntax.Specs{
		Tests:    []string{"It", "Specify", "FIt", "DescribeTable"},
		Groups:   []string{"Describe", "Context", "When", "FDescribe", "FContext"},
		Setup:    []string{"BeforeEach", "JustBeforeEach", "BeforeAll", "BeforeSuite"},
		Teardown: []string{"AfterEach", "JustAfterEach", "AfterAll", "AfterSuite"},
		Name:     func(call *syntax.Node) (string, syntax.Role) { return call.Text, 0 },
	}
}
