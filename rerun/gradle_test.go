//go:build unix

package rerun

import (
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/flakewarden/flakewarden/evidence"
	"github.com/flakewarden/flakewarden/internal/testutil/testenv"
)

// gradleBuild has two projects. Each task of its own notes that it ran.
const gradleBuild = `def noted = { task -> task.doLast { new File(rootDir, 'tasks.log') << task.path + ' ' } }
subprojects {
    apply plugin: 'java'
    repositories { maven { url = uri('%s') } }
    dependencies {
        testImplementation 'org.junit.jupiter:junit-jupiter:5.11.4'
        testRuntimeOnly 'org.junit.platform:junit-platform-launcher:1.11.4'
    }
    test {
        useJUnitPlatform()
        jvmArgs '-XX:TieredStopAtLevel=1'
    }
    ['upload', 'announce', 'start', 'stop'].each { noted(tasks.create(it)) }
    tasks.register('lint') { doLast { throw new GradleException('a line is too long') } }
}
project(':a') {
    apply plugin: 'maven-publish'
    group = 'shop'
    version = '1'
    publishing {
        publications { shop(MavenPublication) { from components.java } }
        repositories { maven { url = layout.buildDirectory.dir('published') } }
    }
}
project(':b').test {
    dependsOn ':b:start'
    finalizedBy ':b:stop'
}
`

func gradleTest(class, body string) string {
	return "import org.junit.jupiter.api.*;\nclass " + class + " {\n" + body + "\n}\n"
}

// killDaemons ends the daemons of a Gradle home. One that --stop has stopped
// still writes there as it exits, which would fail the removal of the folder.
func killDaemons(t *testing.T, program, home string) {
	status, err := exec.Command(program, "-g", home, "--status").Output()
	require.NoError(t, err)
	require.Contains(t, string(status), "PID STATUS")
	running := regexp.MustCompile(`(?m)^\s*(\d+) (IDLE|BUSY|CANCELED) `)
	for _, daemon := range running.FindAllSubmatch(status, -1) {
		pid, err := strconv.Atoi(string(daemon[1]))
		require.NoError(t, err)
		assert.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	}
}

func TestGradle(t *testing.T) {
	testenv.SkipIfShort(t)
	t.Parallel()
	program := testenv.Program(t, "gradle")
	repository := testenv.Variable(t, "FLAKEWARDEN_TEST_MAVEN_REPOSITORY", "a Maven repository with JUnit 5")
	// The cases share a project and a daemon, since starting one is most of their time.
	home, dir := t.TempDir(), folder(t, map[string]string{
		"settings.gradle":   "include 'a', 'b'",
		"build.gradle":      fmt.Sprintf(gradleBuild, repository),
		"gradle.properties": "org.gradle.jvmargs=-XX:TieredStopAtLevel=1 -Xmx512m\norg.gradle.caching=true\norg.gradle.configuration-cache=true\n",

		"b/src/test/java/BTest.java": gradleTest("BTest", "@Test void b() {}"),
	})
	t.Cleanup(func() { killDaemons(t, program, home) })
	build := func(t *testing.T, o Options, tests, args string) (run evidence.Run, tasks string) {
		testenv.WriteFiles(t, dir, map[string]string{"tasks.log": "", "a/src/test/java/ATest.java": gradleTest("ATest", tests)})
		run, _ = runIn(t, dir, o, append([]string{program, "-g", home, "--offline"}, strings.Fields(args)...)...)
		return run, strings.TrimSpace(read(t, dir, "tasks.log"))
	}
	flaky := func(t *testing.T) string {
		return fmt.Sprintf(`@Test void a() { Assertions.assertFalse(new java.io.File(%q).mkdir(), "held"); }`, t.TempDir()+"/once")
	}

	t.Run("finishes the build, and does nothing twice", func(t *testing.T) {
		run, tasks := build(t, Options{}, flaky(t), ":a:upload build :a:publish :a:announce")
		assert.Equal(t, "-a()0 +a()1 +b()1", trace(run))
		assert.Equal(t, 0, exitCode(t, run), run.Incomplete)
		assert.Equal(t, ":a:upload :b:start :b:stop :a:announce", tasks)
		assert.FileExists(t, dir+"/a/build/published/shop/a/1/a-1.jar")
		assertAsTriaged(t, run, dir, "a/build/test-results/test")
	})

	t.Run("repeats cached tests, and a failed lint stands", func(t *testing.T) {
		run, tasks := build(t, Options{}, flaky(t), "--continue test :b:lint")
		require.Equal(t, "+b()0 -a()0 +a()1", trace(run))
		assert.True(t, run.Results[0].Cached)
		assert.Contains(t, run.Incomplete, ":b:lint failed (a line is too long)")
		assert.Equal(t, ":b:start :b:stop :b:start :b:stop", tasks)
	})

	t.Run("holds later tasks while a test fails", func(t *testing.T) {
		later := fmt.Sprintf("@Test void a() { Assertions.assertTrue(System.currentTimeMillis() > %dL); }", time.Now().Add(24*time.Hour).UnixMilli())
		run, tasks := build(t, Options{Retries: 1}, later, "test --fail-fast :a:announce")
		assert.Equal(t, "-a()0 -a()1 +b()1 +a()2", trace(run))
		assert.Contains(t, run.Incomplete, "such as :a:announce")
		assert.NotContains(t, tasks, "announce")
	})

	t.Run("runs a test alone, and keeps a random order", func(t *testing.T) {
		const tests = `@TestMethodOrder(MethodOrderer.Random.class) @Nested class In {
			@Test void a() { Assertions.assertEquals("", System.getProperty("junit.jupiter.execution.order.random.seed")); }
			@Test void c() {} }`
		run, _ := build(t, Options{MaxFailures: 1, Stages: 1, Retries: 1}, tests, ":a:test")
		assert.ElementsMatch(t, []string{"-a()0", "+c()0", "-a()1"}, strings.Fields(trace(run)))
		for _, r := range run.Results {
			assert.Equal(t, failed(r), strings.Contains(r.Message, "<"+run.Seed+">"), r.Message)
		}
		runner, err := New([]string{program, "-g", home, "--offline", "test"})
		require.NoError(t, err)
		x, err := newExecutor(runner, Options{Dir: dir})
		require.NoError(t, err)
		test := evidence.Result{Test: evidence.Test{Suite: "ATest$In", Name: "c()"}}
		out, err := x.execute(t.Context(), Job{Stage: evidence.StageElsewhere, Scope: Alone, Tests: []evidence.Result{test}})
		require.NoError(t, err)
		assert.Equal(t, "+c()3", trace(out.Run), out.log)
		assert.Empty(t, out.Run.Incomplete)
	})

	t.Run("a JVM that exits loses tests", func(t *testing.T) {
		run, _ := build(t, Options{}, "@Test void a() { System.exit(7); }", ":a:test")
		assert.Contains(t, run.Incomplete, "Gradle's task :a:test failed")
	})
}
