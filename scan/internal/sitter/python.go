package sitter

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// Python returns the front end for pytest and unittest.
func Python() *syntax.Language {
	return &syntax.Language{
		Name: "python", Parse: pythonConverter().parser(pythonGrammar()), Vocabulary: pythonVocabulary(),
		Refine: refinePython, Frameworks: markPlaywright, Tests: pythonTests, GoesOn: pythonGoesOn,
		Tick: 1, AssignDeclares: true,
	}
}

func pythonVocabulary() syntax.Vocabulary {
	return syntax.NewVocabulary(map[syntax.Role]string{
		0: `random.getstate random.setstate os.environ.get os.environ.copy os.environ.items os.environ.keys os.environ.values
			subprocess.CalledProcessError subprocess.CompletedProcess`,
		syntax.Sleep: `time.sleep asyncio.sleep trio.sleep anyio.sleep gevent.sleep
			eventlet.sleep tornado.gen.sleep .wait_for_timeout`,
		syntax.Clock: `time.time time.time_ns time.localtime time.gmtime datetime.datetime.now
			datetime.datetime.utcnow datetime.datetime.today datetime.date.today
			django.utils.timezone.now pandas.Timestamp.now`,
		syntax.Stopwatch: `time.monotonic time.perf_counter time.monotonic_ns time.perf_counter_ns timeit.default_timer`,
		syntax.Timer:     `threading.Timer .call_later signal.alarm signal.setitimer`,
		syntax.Deadline:  `asyncio.wait_for asyncio.timeout .settimeout .fail_after pytest.mark.timeout`,
		syntax.FakeClock: `freezegun.freeze_time time_machine.travel .MockClock`,
		syntax.FixedDate: `pytest.mark.freeze_time pytest.mark.time_machine`,
		syntax.Poll:      `.wait_until .eventually .poll_for .wait_for_condition tenacity.retry`,

		syntax.Assert | syntax.Equal: `.assertEqual .assertEquals .assertListEqual
			.assertSequenceEqual .assertTupleEqual .assert_equal`,
		syntax.Assert | syntax.Raises: `pytest.raises .assertRaises .assertRaisesRegex`,
		syntax.Loose:                  `.approx .isclose .allclose round`,
		syntax.Fail:                   `.fail`,

		syntax.Random: `random.* numpy.random.* torch.rand torch.randn torch.randint`,
		syntax.Seed: `random.seed random.Random numpy.random.seed
			numpy.random.RandomState numpy.random.default_rng torch.manual_seed`,
		syntax.SetEnv: `os.environ.* os.putenv os.unsetenv`,
		syntax.Chdir:  `os.chdir`,

		syntax.Sandbox:   `.setenv .delenv .chdir unittest.mock.patch.dict mock.patch.dict`,
		syntax.Cleanup:   `.addCleanup .addfinalizer .addAsyncCleanup .enter_context .enterContext contextlib.closing`,
		syntax.Append:    `.append .extend .add .update .insert`,
		syntax.Unordered: `set frozenset os.listdir os.scandir glob.glob .iterdir`,
		syntax.Sequence:  `list tuple str repr next iter`,
		syntax.Sort:      `sorted .sort`,

		syntax.Open:      `open io.open socket.socket sqlite3.connect`,
		syntax.Close:     `.close .shutdown .terminate .kill .communicate`,
		syntax.WriteFile: `os.mkdir os.makedirs .write_text .write_bytes .touch .mkdir .to_csv`,
		syntax.TempRoot:  `tempfile.gettempdir`,
		syntax.JoinPath:  `os.path.join pathlib.Path`,
		syntax.TempPath:  `tempfile.*`,

		syntax.Request: `requests.get requests.post requests.put requests.patch
			requests.delete requests.head requests.request requests.Session().get
			requests.Session().post httpx.get httpx.post httpx.put httpx.delete httpx.head
			httpx.Client().get httpx.Client().post httpx.AsyncClient().get
			httpx.AsyncClient().post aiohttp.ClientSession().get aiohttp.ClientSession().post
			urllib.request.urlopen urllib.request.urlretrieve urllib3.request
			urllib3.PoolManager().request socket.socket().connect socket.gethostbyname
			socket.getaddrinfo asyncio.open_connection smtplib.SMTP ftplib.FTP`,
		syntax.Request | syntax.Open: `socket.create_connection`,
		syntax.Address:               `urllib.request.Request`,
		syntax.Listen: `socket.socket().bind socket.create_server
			http.server.HTTPServer http.server.ThreadingHTTPServer socketserver.TCPServer
			socketserver.ThreadingTCPServer asyncio.start_server uvicorn.run wsgiref.simple_server.make_server`,
		syntax.MockNet: `import:responses import:requests_mock import:respx import:httpretty
			import:vcr import:aioresponses import:pook pytest.mark.vcr`,

		syntax.Spawn: `threading.Thread().start multiprocessing.Process().start
			asyncio.create_task asyncio.ensure_future .create_task
			concurrent.futures.ThreadPoolExecutor().submit concurrent.futures.ProcessPoolExecutor().submit`,
		syntax.Join: `.join .wait .result .gather .as_completed .run_until_complete
			queue.Queue().get concurrent.futures.ThreadPoolExecutor().shutdown`,
		syntax.Signal:  `.set .notify .notify_all .set_result`,
		syntax.Lock:    `.Lock .RLock .acquire .Semaphore`,
		syntax.Process: `subprocess.* os.system os.fork multiprocessing.Process multiprocessing.Pool`,
		syntax.Mock:    `.patch .Mock .MagicMock .AsyncMock .setattr unittest.mock.patch.object mock.patch.object`,
		syntax.Skip:    `.skip .skipif .skipIf .skipUnless .skipTest .xfail`,
	})
}

func refinePython(n *syntax.Node) {
	switch n.Kind {
	case syntax.Call:
		refinePythonCall(n)
	case syntax.Await:
		n.Roles |= syntax.Join
	case syntax.Pair:
		if n.Text == "timeout" {
			n.Roles |= syntax.Deadline
		}
	case syntax.Assign:
		indexed := n.Split > 0 && n.Kids[0].Kind == syntax.Index && len(n.Kids[0].Kids) > 0
		if indexed && n.Kids[0].Kids[0].Path == "os.environ" {
			n.Roles = syntax.SetEnv
		}
	case syntax.Param:
		switch n.Text {
		case "freezer", "time_machine", "autojump_clock", "mock_clock":
			n.Roles |= syntax.FakeClock
		case "requests_mock", "httpx_mock", "respx_mock":
			n.Roles |= syntax.MockNet
		case "tmp_path", "tmpdir":
			n.Roles |= syntax.TempPath
		}
	}
}

func refinePythonCall(n *syntax.Node) {
	switch callee := n.Callee(); {
	case callee != nil:
		if callee.GivesPromise() {
			n.Roles |= syntax.Promise
		}
	case strings.HasPrefix(n.Text, "assert"):
		n.Roles |= syntax.Assert
	case n.Text == "join" && n.Receiver() != nil && n.Receiver().Kind == syntax.String:
		n.Roles = syntax.Sequence
	case n.Path == "open" && len(n.Args()) > 1:
		if mode, whole := n.Args()[1].Prefix(); whole && len(mode) <= 3 && strings.ContainsAny(mode, "wax") {
			n.Roles |= syntax.WriteFile
		}
	case n.Path == "asyncio.sleep", n.Path == "asyncio.wait_for":
		n.Roles |= syntax.Promise
	case n.Is(syntax.Mock), n.Text == "object" && n.Receiver() != nil && n.Receiver().Text == "patch":
		n.Roles |= patched(n)
	}
}

// patched returns what a call to patch or setattr fakes, going by the names in it.
func patched(n *syntax.Node) syntax.Role {
	var roles syntax.Role
	for _, arg := range n.Args()[:min(2, len(n.Args()))] {
		if arg.Mentions("sleep", "time", "clock") && !arg.Mentions("timeout", "runtime", "lifetime") {
			roles |= syntax.FakeClock
		}
		if arg.Mentions("request", "urlopen", "http", "socket", "session", "smtp") {
			roles |= syntax.MockNet
		}
		if arg.Mentions("environ") {
			roles |= syntax.Sandbox
		}
	}
	return roles
}

// pythonGoesOn knows subtests, pytest-check, pytest-assume and the soft assertions of assertpy.
func pythonGoesOn(calls []*syntax.Node) bool {
	return slices.ContainsFunc(calls, func(call *syntax.Node) bool {
		first, _, _ := strings.Cut(call.Dotted(), ".")
		return call.Callee() == nil && (listed(" subTest assume soft_assertions ", call.Text) ||
			listed(" subtests check ", first) || strings.HasPrefix(call.Path, "pytest_check."))
	})
}

func pythonTests(f *syntax.File) []*syntax.Test {
	var tests []*syntax.Test
	fixtures := map[*syntax.Node][]*syntax.Node{} // by the class that holds them; nil is the module
	for _, fn := range f.Root.All() {
		if fn.Kind != syntax.Func || fn.Enclosing(syntax.Func) != nil {
			continue
		}
		lower := strings.ToLower(fn.Text)
		switch class := fn.Enclosing(syntax.Class); {
		case fn.Decorated("fixture") != nil, namesFixture(lower):
			fixtures[class] = append(fixtures[class], fn)
		case strings.HasPrefix(fn.Text, "test"):
			tests = append(tests, &syntax.Test{Suite: suite(fn), Name: fn.Text, Node: fn})
		}
	}
	for _, t := range tests {
		around := classes(f, t.Node)
		marks := pytestMarks(append(around, t.Node, f.Root))
		t.Roles = decoratorRoles(around)
		for _, mark := range marks {
			t.Roles |= mark.Roles & syntax.Ambient
		}
		var visible []*syntax.Node
		for _, class := range append(around, nil) {
			visible = append(visible, fixtures[class]...)
		}
		addPythonFixtures(t, marks, visible)
	}
	return tests
}

// namesFixture reports whether a function's name, in lower case, is that of a set-up or a tear-down.
func namesFixture(name string) bool {
	return (strings.Contains(name, "setup") || strings.Contains(name, "teardown")) && !strings.HasPrefix(name, "test")
}

// pytestMarks returns the calls that decorate functions or classes, or that a class or a module has as its pytestmark.
func pytestMarks(holders []*syntax.Node) []*syntax.Node {
	var marks []*syntax.Node
	for _, holder := range holders {
		for _, k := range holder.Kids {
			switch {
			case k.Kind == syntax.Decorator:
				marks = append(marks, k.Kids[0])
			case k.Kind == syntax.Assign && k.Split > 0 && k.Kids[0].Text == "pytestmark":
				marks = slices.Concat(marks, k.Only(syntax.Call), k.Last().Only(syntax.Call))
			}
		}
	}
	return marks
}

func addPythonFixtures(t *syntax.Test, marks, visible []*syntax.Node) {
	wanted := t.Node.Only(syntax.Param)
	for _, mark := range marks {
		if mark.Text == "usefixtures" {
			wanted = append(wanted, mark.Args()...)
		}
	}
	for _, fn := range visible {
		switch name := strings.ToLower(strings.ReplaceAll(strings.TrimPrefix(fn.Text, "async"), "_", "")); {
		case fn.Decorated("fixture") != nil:
			if fn.IsAutouse() {
				wanted = append(wanted, fn)
			}
		case listed(" setup setupclass setupmethod setupmodule setupfunction ", name):
			t.Setup = append(t.Setup, fn)
		case listed(" teardown teardownclass teardownmethod teardownmodule teardownfunction ", name):
			t.Teardown = append(t.Teardown, fn)
		}
	}
	for i := 0; i < len(wanted); i++ {
		at := slices.IndexFunc(visible, func(fn *syntax.Node) bool { return fn.Text == wanted[i].Text })
		// A fixture that asks for its own name builds on the one that it overrides.
		if at < 0 || wanted[i].Parent == visible[at] {
			t.Wanted = append(t.Wanted, wanted[i])
		} else if !slices.Contains(t.Setup, visible[at]) {
			t.Setup = append(t.Setup, visible[at])
			wanted = append(wanted, visible[at].Only(syntax.Param)...)
		}
	}
}
