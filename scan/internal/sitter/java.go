package sitter

import (
	"slices"
	"strings"

	"github.com/flakewarden/flakewarden/scan/internal/syntax"
)

// Java returns the front end for JUnit and TestNG.
func Java() *syntax.Language {
	return &syntax.Language{
		Name:       "java",
		Parse:      javaConverter().parser(javaGrammar()),
		Vocabulary: javaVocabulary(),
		Refine:     refineJava,
		Tests:      javaTests,
		GoesOn:     javaGoesOn,
		Tick:       1e-3,
		Units: map[string]float64{
			"NANOSECONDS": 1e-9, "MICROSECONDS": 1e-6, "MILLISECONDS": 1e-3, "SECONDS": 1, "MINUTES": 60, "HOURS": 3600,
			"ofNanos": 1e-9, "ofMillis": 1e-3, "ofSeconds": 1, "ofMinutes": 60,
		},
	}
}

func javaVocabulary() syntax.Vocabulary {
	return syntax.NewVocabulary(map[syntax.Role]string{
		0:            `String.join`,
		syntax.Sleep: `.sleep .sleepUninterruptibly .sleepQuietly LockSupport.parkNanos .waitForTimeout`,
		syntax.Clock: `System.currentTimeMillis Date Instant.now LocalDate.now
			LocalDateTime.now LocalTime.now ZonedDateTime.now OffsetDateTime.now
			DateTime.now Calendar.getInstance`,
		syntax.Stopwatch: `System.nanoTime`,
		syntax.Since:     `Stopwatch.createStarted().elapsed`,
		syntax.Timer:     `.schedule .scheduleAtFixedRate .scheduleWithFixedDelay`,
		syntax.Deadline:  `.setSoTimeout .orTimeout .assertTimeout .assertTimeoutPreemptively .atMost`,
		syntax.FakeClock: `DateTimeUtils.setCurrentMillisFixed .TestScheduler .withVirtualTime`,
		syntax.Poll:      `Awaitility.await .until .untilAsserted .waitFor .waitUntil`,

		syntax.Assert | syntax.Equal:  `.assertEquals .assertArrayEquals .assertIterableEquals .isEqualTo .containsExactly`,
		syntax.Assert | syntax.Raises: `.assertThrows .assertThatThrownBy`,
		syntax.Assert:                 `.verify`,
		syntax.Loose:                  `.closeTo .within .offset`,
		syntax.Fail:                   `.fail`,

		syntax.Random: `Math.random ThreadLocalRandom.current RandomStringUtils.* RandomUtils.*`,
		syntax.Seed:   `Random SplittableRandom`,
		syntax.SetEnv: `System.setProperty System.clearProperty System.setProperties
			System.setOut System.setErr Locale.setDefault TimeZone.setDefault`,

		syntax.Sandbox: `.RestoreSystemProperties .restoreSystemProperties .SetSystemProperty`,
		syntax.Append:  `.add .append .put .addAll`,
		syntax.Unordered: `HashMap HashSet ConcurrentHashMap Hashtable Set.of Map.of .newHashMap
			.newHashSet .listFiles .getDeclaredFields .getDeclaredMethods`,
		syntax.Sequence: `ArrayList LinkedList .toString .toArray .iterator .next .toList .findFirst`,
		syntax.Sort:     `.sort .sorted TreeSet TreeMap`,

		syntax.Open: `FileInputStream FileReader RandomAccessFile Files.newInputStream
			Files.lines DriverManager.getConnection Executors.newFixedThreadPool
			Executors.newCachedThreadPool Executors.newSingleThreadExecutor`,
		syntax.Open | syntax.WriteFile: `FileOutputStream FileWriter Files.newOutputStream Files.newBufferedWriter`,
		syntax.Close:                   `.close .shutdown .shutdownNow .stop`,
		syntax.WriteFile: `Files.write Files.writeString Files.createFile
			Files.createDirectory Files.createDirectories .createNewFile .mkdir .mkdirs`,
		syntax.JoinPath: `File Paths.get Path.of`,
		syntax.TempPath: `.createTempFile .createTempDirectory .newFolder .newFile`,

		syntax.Request | syntax.Open: `Socket`,
		syntax.Request: `URL().openConnection URL().openStream InetAddress.getByName
			InetAddress.getAllByName HttpClient.newHttpClient().send
			RestTemplate().getForObject RestTemplate().getForEntity RestTemplate().postForObject
			OkHttpClient().newCall HttpClients.createDefault().execute Jsoup.connect`,
		syntax.Address:              `URL URI URI.create HttpGet HttpPost .uri .url .build HttpRequest.newBuilder`,
		syntax.Listen | syntax.Open: `ServerSocket DatagramSocket`,
		syntax.Listen: `ServerSocket().bind ServerSocketChannel.open().bind
			HttpServer.create WireMockServer WireMockRule MockWebServer().start`,
		syntax.MockNet: `MockRestServiceServer.createServer
			MockRestServiceServer.bindTo URL.setURLStreamHandlerFactory .Proxy`,

		syntax.Spawn: `Thread().start CompletableFuture.runAsync CompletableFuture.supplyAsync Thread.startVirtualThread`,
		syntax.Join:  `.join .await .awaitTermination .invokeAll .take .acquire .tryAcquire`,

		syntax.Signal:  `.countDown .notify .notifyAll .complete`,
		syntax.Lock:    `.lock .ResourceLock .Isolated`,
		syntax.Process: `ProcessBuilder Runtime.getRuntime().exec`,
		syntax.Mock:    `.mock .spy .when .mockStatic .createMock`,
		syntax.Skip:    `.Ignore .Disabled .assumeTrue .assumeFalse`,
	})
}

func refineJava(n *syntax.Node) {
	if n.Kind == syntax.Pair && strings.EqualFold(n.Text, "timeout") {
		n.Roles |= syntax.Deadline
	}
	if n.Kind != syntax.Call || n.Callee() != nil {
		return
	}
	args := n.Args()
	switch owner := strings.TrimSuffix(n.Path, "."+n.Text); {
	case n.Text == "assertEquals" && len(args) > 2 && args[0].Kind != syntax.String && args[2].Kind != syntax.String:
		n.Roles = syntax.Assert | syntax.Loose // the third argument is a tolerance
	case strings.HasPrefix(n.Text, "assert"),
		strings.HasPrefix(owner, "assertThat"), strings.Contains(owner, ".assertThat"):
		n.Roles |= syntax.Assert
	case n.Text == "should" && n.Receiver() != nil && n.Receiver().Text == "then":
		n.Roles |= syntax.Assert
	case n.Text == "mockStatic" && n.Mentions("instant", "localdate", "localtime", "datetime", "clock"):
		n.Roles |= syntax.FixedDate
	case n.Is(syntax.Clock) && len(args) > 0 && !args[0].Mentions("zone"):
		n.Roles = 0 // a given date, or a given clock
	case (n.Text == "submit" || n.Text == "execute") &&
		strings.Contains(owner, "Executor") && !strings.HasPrefix(owner, "Default"):
		n.Roles |= syntax.Spawn
	case n.Text == "get" && (strings.Contains(owner, "Future") || strings.HasSuffix(owner, "submit()")):
		n.Roles |= syntax.Join
	case n.Text == "Execution" && n.Mentions("concurrent"):
		n.Roles |= syntax.Parallel
	case n.Text == "Test" && n.Mentions("expected"):
		n.Roles |= syntax.Raises
	}
	if n.Is(syntax.Join) && len(args) > 0 {
		n.Roles |= syntax.Deadline
	}
}

// javaGoesOn knows the soft assertions of AssertJ and TestNG, JUnit's ErrorCollector and Truth's Expect.
func javaGoesOn(calls []*syntax.Node) bool {
	return slices.ContainsFunc(calls, func(call *syntax.Node) bool {
		class, _, _ := strings.Cut(call.Path, ".")
		collects := strings.Contains(class, "SoftAssert") || listed(" ErrorCollector() Expect ", class)
		return collects && call.Text != "assertAll" && call.Text != "assertSoftly"
	})
}

func javaTests(f *syntax.File) []*syntax.Test {
	var tests []*syntax.Test
	for _, fn := range f.Root.All() {
		if fn.Kind != syntax.Func || !isJavaTest(fn) {
			continue
		}
		around := classes(f, fn)
		t := &syntax.Test{Suite: suite(fn), Name: fn.Text, Node: fn, Roles: decoratorRoles(around)}
		for _, class := range around {
			for _, k := range class.Kids {
				switch {
				case k.Kind == syntax.Declare && k.Has(^syntax.Role(0)), k.SetsUp():
					t.Setup = append(t.Setup, k)
				case k.Text == "tearDown", k.Decorated("After", "AfterEach", "AfterAll", "AfterClass", "AfterMethod") != nil:
					t.Teardown = append(t.Teardown, k)
				}
			}
		}
		tests = append(tests, t)
	}
	return tests
}

func isJavaTest(fn *syntax.Node) bool {
	marks := []string{"Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "TestTemplate", "Theory", "Property"}
	if fn.Decorated(marks...) != nil {
		return true
	}
	// JUnit 3 goes by name, in a subclass of TestCase.
	namesTest := func(base *syntax.Node) bool { return strings.Contains(base.Text, "Test") }
	return strings.HasPrefix(fn.Text, "test") && fn.Parent.Kind == syntax.Class && len(fn.Only(syntax.Param)) == 0 &&
		slices.ContainsFunc(fn.Parent.Only(syntax.Name), namesTest)
}
