package joblog

// faultPhrases holds the tools' own words for faults of the infrastructure.
var faultPhrases = map[marks][]string{
	noSpace: {"no space left on device", "not enough space on the disk", "disk quota exceeded"},
	lowDisk: {
		"out of disk space", "not enough disk space", "insufficient disk space", "you don't have enough free space",
		"not enough free disk space", "low on resource: ephemeral-storage", "low on resource: nodefs",
		"node had condition: [diskpressure]", "code enospc", "more space needed on the",
		"write error. out of diskspace", "database or disk is full", "ephemeral local storage usage exceeds",
	},
	// A heap that ran out is not here: that is what a leak in the change looks like.
	killedForMemory: {
		"oomkilled", "oom-killed", "oom-kill:", "out of memory: kill", "low on resource: memory",
		"killed signal terminated program", "internal compiler error: killed", "unable to execute command: killed",
		"terminated with signal 9", "compile: signal: killed", "link: signal: killed", "fork: cannot allocate memory",
		"virtual memory exhausted", "paging file is too small", "insufficient memory for the java runtime",
		"error='cannot allocate memory'", "error=12, cannot allocate memory", "exceeded its memory limit",
		"exceeded memory limit",
	},
	runnerLost: {
		// GitHub Actions and Azure Pipelines.
		"runner has received a shutdown signal", "agent has received a shutdown signal",
		"lost communication with the server", "we stopped hearing from agent", "was not acquired by runner",
		"hosted runner encountered an error", "received request to deprovision",
		"github actions has encountered an internal error", "agent did not connect within",
		"repeatedly failed to be acquired", "encountered an error while running your job", "tf400898:",
		// GitLab, Buildkite, CircleCI, Travis CI, TeamCity and Taskcluster.
		"job failed (system failure)", "runner system failure", "runner_system_failure", "error: preparation failed:",
		"aborted: terminated", "agent was lost", "agent lost", "infrastructure_fail",
		"unexpected environment preparation error", "error occurred while generating the build script",
		"error occurred while booting", "build agent was disconnected", "agent unregistered", "claim_expired",
		"worker-shutdown",
		// Jenkins.
		"went offline during the build", "hudson.remoting.channelclosedexception",
		"hudson.remoting.requestabortedexception", "unexpected termination of the channel", "backing channel '",
		"agentofflineexception", "removednodecause", "agent was removed", "seems to be removed or offline",
		"fatal: java.nio.channels.closedchannelexception", "channel is closing down or has closed down",
		"agent has not been fully initialized", "wrapper script does not seem to be touching the log file",
		"missing workspace - node", "timeout waiting for agent to come back",
		// Kubernetes, Prow, kind and cloud machines.
		"pod got deleted unexpectedly", "pod was evicted", "pod pending timeout", "pod scheduling timeout",
		"node was unreachable", "imminent node shutdown", "instance was preempted", "spot instance interruption",
		"spot instance termination", "timed out waiting for pod to start", "error execution phase wait-control-plane",
		"error execution phase kubelet-", "could not find a log line that matches",
		"timed out waiting for the condition on pods/coredns", "timed out waiting for the condition on nodes/",
		"failed to create new cri ", "failed to acquire lease", "boskos failed to acquire",
		// Container runtimes, emulators and build daemons.
		"cannot connect to the docker daemon", "error during connect:", "error waiting for container: unexpected eof",
		"given pid did not die within timeout", "is already in use by container",
		"is in use: container already exists", "job for containerd.service failed", "job for docker.service failed",
		"error: cleaning up container", "cannot connect to podman", "error reading from server: eof",
		"timeout waiting for emulator to boot", "failed to boot the simulator", "unable to boot the simulator",
		"hdiutil: create failed - resource busy", "timeout waiting to lock",
	},
	pullLimited: {"pull rate limit", "toomanyrequests: "},
	// Remote caches, mirrors, registries and hosted services.
	serviceFault: {
		"failed to fetch blobs because they do not exist remotely", "remote.common.cachenotfoundexception",
		"lost inputs no longer available remotely", "errors during bulk transfer",
		"failed to query remote execution capabilities", "hash sum mismatch", "mirror sync in progress",
		"file has unexpected size", "could not get lock /var/lib/", "unable to acquire the dpkg frontend lock",
		"clearsigned file isn't valid", "temporary error (try again later)",
		"cannot retrieve metalink for repository", "api rate limit exceeded", "secondary rate limit",
		"403: rate limit exceeded", "403 (rate limit exceeded)", "403 rate limit exceeded",
		"failed to resolve action download info", "our services aren't available right now",
		"no server is currently available to service your request", "remote: internal server error",
		"fatal error in commit_refs", "gitlab is currently unable to handle this request", "blob upload unknown",
		"etcdserver: request timed out", "etcdserver: leader changed",
		"server is currently unable to handle the request", "insufficientinstancecapacity",
		"zone_resource_pool_exhausted", "does not have enough resources available to fulfill", "requestlimitexceeded",
	},
	// git, curl, package managers and CI systems' own transfers.
	networkFault: {
		"fatal: early eof", "unexpected disconnect while reading sideband", "error: rpc failed; curl",
		"error: rpc failed; result=56", "bytes of body are still expected", "curl: (18)", "curl: (92)",
		"http 000 connection failed", "download has timed out", "urllib3.exceptions.readtimeouterror",
		"configured httpclient.timeout", "gem::remotefetcher::unknownhosterror", "too many connection resets",
		"npm err! network", "npm error network", "err_socket_timeout", "err_pnpm_meta_fetch_fail",
		"artifact download failed after", "failed to make request after", "blob upload stalled",
		"upload progress stalled", "cannot reuse body, request must be retried",
		"io.netty.channel.connecttimeoutexception: connection timed out", "premature end of content-length delimited",
		"retrieval incomplete: got only", "extracting tar content of undefined failed", "keyserver timed out",
		"keyserver communications error", "keyserver receive failed: cannot assign",
		"keyserver receive failed: server indicated", "keyserver receive failed: no keyserver available",
		"keyserver receive failed: keyserver error", "keyserver receive failed: end of file",
		"http2: client connection lost",
	},

	lookupFailed: {
		"temporary failure in name resolution", "temporary failure resolving", "eai_again", "server misbehaving",
		"dns lookup error",
	},
	// An unknown name is also what a misspelt host gives, so it counts only for a well-known host or a repository.
	unknownName: {
		"could not resolve host", "couldn't resolve host", "unable to resolve host", "no such host", "unknown host",
		"unknownhostexception", "enotfound", "name or service not known", "nodename nor servname",
		"could not resolve '", "no such name", "failed to lookup address", "remote name could not be resolved",
		"no address associated with hostname", "getaddrinfo failed", "unable to look up",
	},
	// So does a certificate for another name. One from an unknown authority is not here: the change may
	// have lost the roots.
	badCertificate: {
		"hostname in certificate didn't match", "certificate has expired", "cert_has_expired",
		"certificate is valid for", "no alternative certificate subject name",
		"does not match certificate's altnames", "doesn't match any of the subject alternative names",
	},
	serverError: {
		"bad gateway", "service unavailable", "service temporarily unavailable", "gateway timeout",
		"gateway time-out", "internal server error", "too many requests", "server error: ", "server unavailable",
		"serviceunavailable", "backend unavailable", "backend is unhealthy", "first byte timeout",
		"rate limit exceeded", "rate exceeded", "code e50", "code e52", "code e429", "err_pnpm_fetch_5",
		"err_pnpm_fetch_429",
	},
	brokenConnection: {
		"connection reset", "connection was reset", "connectionreseterror", "econnreset", "etimedout",
		"esockettimedout", "econnaborted", "timed out", "i/o timeout", "handshake timeout", "timeout was reached",
		"request timeout", "request time-out", "timeout exceeded", "deadline exceeded", "connect timeout",
		"connection timeout", "socket timeout", "network timeout", "timeout awaiting", "timeout on http",
		"net::opentimeout", "net::readtimeout", "connecttimeouterror(", "socket hang up", "unexpected eof", ": eof",
		"eof occurred in violation", "unexpected end of file from server", "empty reply from server",
		"network is unreachable", "enetunreach", "ehostunreach", "no route to host", "connection refused",
		"econnrefused", "broken pipe", "connection broken", "connection closed", "connection was closed",
		"closed by remote host", "connection aborted", "connection failed", "connection error", "connection failure",
		"could not connect", "couldn't connect", "failed to connect", "unable to connect",
		"cannot initiate the connection", "failed to establish a new connection", "remote end hung up",
		"remote end closed", "remote host terminated", "remote host closed", "peer shut down incorrectly",
		"failed to respond", "premature end of", "premature eof", "premature close", "ended prematurely",
		"incompleteread", "stream error", "not closed cleanly", "server sent goaway", "transfer closed with",
		"failure when receiving data", "ssl_error_syscall", "ssl connect error", "unable to establish ssl connection",
		"ssl connection could not be established", "gnutls recv error", "non-properly terminated",
		"error in the pull function", "bad record mac", "forcibly closed", "operation too slow", "network error",
		"trouble with your network", "socket disconnected", "did not properly respond", "error reading from server",
		"use of closed network connection", "read/write on closed pipe", "no data was received", "other side closed",
		"end of file before message length", "could not reach host", "> connection to http", "connection was lost",
		"could not create connection to",
	},
}

// transferPhrases tell a tool that is fetching or sending something from a program that talks to its own server.
var transferPhrases = map[marks][]string{
	transfer: {
		"failed to fetch", "failed to download", "fail to download", "error downloading", "could not download",
		"couldn't download", "unable to download", "cannot download", "download failed", "download error",
		"download of", "downloading http", "downloading from", "downloading '", "not be downloaded", "error fetching",
		"unable to fetch", "could not fetch", "couldn't fetch", "failed to upload", "upload failed",
		"error uploading", "failed to install browsers", "failed to set up chrom", "• installing ",
		"error while installing",
		// git, curl and ssh.
		"unable to access '", "rpc failed", "fatal: unable to connect to", "fatal: the remote end", "failed to clone",
		"ssh: ", "kex_exchange_identification", "ssh_exchange_identification", "curl: (", "curl error", "wget: ",
		"|:443... ", "|:80... ", ")... failed: ", "gh: ", "http request sent", "invoke-webrequest",
		"invoke-restmethod", "exception calling \"download", "keyserver",
		// Languages' package managers.
		"npm err!", "npm error", "err_pnpm", "yn0001", "yn0035", "error an unexpected error occurred",
		"error error: http", "trouble with your network", "gyp err!", "could not install packages", "pip._vendor",
		"pip/_vendor", "pip\\_vendor", "retrying (retry(", "poetry/installation", "condahttperror", "condaerror",
		"could not transfer", "transfer failed for", "could not get '", "could not head '", "could not get resource",
		"org.gradle.wrapper", "maven.wrapper", "failed to read artifact descriptor", "server access error",
		"failed to get `", "spurious network error", "error sending request for url", "go: ", "gem::remotefetcher",
		"bundler::httperror", "bundler::fetcher", "unable to load the service index", "couldn't connect to 'http",
		"failed to retrieve information about", "composer\\downloader", "cdn: trunk", "cannot open url",
		"httpexceptionrequest", "failed to query available provider",
		// Systems' package managers and CI systems.
		"err http", "errors during downloading metadata", "[mirror] ", "fetch http", "error: https://",
		"cache service responded", "failed retrieving file", "artifacts failed", "artifacts from coordinator",
		"artifacts to coordinator", "failed to createartifact", "failed to finalizeartifact",
		"exec failed due to ioexception", "remote cache", "unexpected http response",
		"response status code does not indicate", "unable to connect to the server", "##[error]httperror",
		"##[error]request", "##[error]read e", "##[error]connect e", "##[error]socket ", "##[error]getaddrinfo",
		"##[error]service ", "download action repository", "attempting to download",
	},
	imageTransfer: {
		"pull image", "pulling image", "failed to pull", "error pulling", "errimagepull", "docker://",
		"pinging container registry", "pulling from ", "failed to resolve source metadata", "httpreadseeker",
		"failed to resolve reference", "error response from daemon", "failed to fetch oauth token",
		"failed to fetch anonymous token", "failed to do request", "received unexpected http status", "reading blob",
		"writing blob", "copying blob", "failed to push", "error pushing", "the push refers to", "pulling fs layer",
		"unable to find image '", "error parsing http ", "failed to authorize:", "failed to copy: ",
		"unexpected status from ", "unexpected status: ", "reading manifest", "error writing layer blob",
	},
	// A build's repositories are set once, unlike the addresses in a script, so their names are seldom misspelt.
	repository: {"could not transfer", "could not get '", "could not head '", "unable to load the service index"},
	wellKnownHost: {
		"github.com", "githubusercontent.com", "gitlab.com", "bitbucket.org", "googlesource.com", "docker.io",
		"docker.com", "quay.io", "ghcr.io", "gcr.io", "pkg.dev", "ecr.aws", "k8s.io", "npmjs.org", "npmjs.com",
		"yarnpkg.com", "nodejs.org", "pypi.org", "python.org", "pythonhosted.org", "anaconda.org", "anaconda.com",
		"golang.org", "maven.org", "apache.org", "gradle.org", "sonatype.org", "jitpack.io", "crates.io",
		"rust-lang.org", "rubygems.org", "nuget.org", "packagist.org", "cocoapods.org", "haskell.org",
		"r-project.org", "debian.org", "ubuntu.com", "launchpad.net", "alpinelinux.org", "fedoraproject.org",
		"centos.org", "redhat.com", "googleapis.com", "google.com", "microsoft.com", "windows.net",
		"s3.amazonaws.com", "huggingface.co", "sourceforge.net", "chocolatey.org", "terraform.io", "hashicorp.com",
		"codecov.io", "coveralls.io",
	},
	// How HTTP clients name the request that failed. A bare address may be a link that the change added.
	request: {
		"get \"http", "head \"http", "post \"http", "put \"http", "get http", "for url", "connectionpool(host=",
		"request to http", "url: http", "url=http", "getaddrinfo e", "dial tcp",
	},
	address:  {"http://", "https://", "host='"},
	loopback: {"localhost", "127.0.0.1", "[::1]", "::1:", "//0.0.0.0"},
	// What a smoke test gets from the job's own broken server.
	ownServer: {
		"returned error: 500", "empty reply from server", "connection refused", "couldn't connect to server",
		"recv failure",
	},
	notNetwork: {
		"test timed out", "tests timed out", "eof while", "parse error", "waiting for the condition", "typeerror",
	},
	statusCode: {"500", "502", "503", "504", "520", "521", "522", "523", "524", "408", "429", "401", "403", "404"},
}

// outcomePhrases say what became of a fault, or of the job.
var outcomePhrases = map[marks][]string{
	warning: {
		"warning:", "warning]", "warning ", "warn ", "warn:", "warn]", "warn\"", "warn\u2009", "retrying",
		"will retry", "trying again", "tries remaining", "ignoring", "ignored", "non-fatal", "falling back",
		"continuing", "trying other mirror", "[mirror] ",
	},
	// These say that a tool went without, but not why. They make a fault of one that was only warned of.
	gaveUp: {
		"(from versions: none)", "(from versions: )", "unable to locate package", "unable to select packages",
		"unsatisfiable constraints", "failed to download", "failed to fetch", "could not download",
		"unable to download", "download failed", "all mirrors were tried", "no more mirrors to try", "giving up",
		"failed 3 times", "error downloading", "unresolved dependenc", "failed to set up",
		"could not read from remote repository", "failed to get `",
	},
	// A request that was understood and refused.
	refused: {
		"manifest unknown", "404 not found", "404  not found", "401 unauthorized", "403 forbidden", "code e404",
		"code e401", "code e403", "code etarget", "code eresolve", "pull access denied", "repository does not exist",
		"repository not found", "invalid reference format", "unauthorized: ", "authentication failed",
		"unknown revision", "could not find artifact", "no matching version", "unable to locate package",
		"could not find a version that satisfies", "failed to select a version", "executable file not found",
		"permission denied (publickey", "couldn't find remote ref", "access to the resource is denied",
	},
	recovery: {
		"successfully", "succeeded", "downloaded newer image", "pull complete", "recovered", "has been resolved",
		"is resolved", "back online", "downloaded from", "downloaded: ", "fetched ", "' saved [", "’ saved [",
		"resolving deltas: 100", "packages in ", "bundle complete", "setting up ",
	},
	built: {"build success", "build completed successfully", "successfully installed", "successfully built"},
	buildFailed: {
		"make: ***", "build failure", "build failed", "build did not complete", "script returned exit code",
		"marked build as failure", "failed to solve",
	},
	killed: {
		"exit code 137", "exited with 137", "exit status 137", "] error 137", "exit code: 137", "non-zero code: 137",
		"exit value 137", "(signal: 9, sigkill",
	},
	timeLimit: {
		"timeout -", "timed out", "timeout (", "time limit", "took longer than", "docker kill", "docker stop",
		"kill -9",
	},
}

// codePhrases are compilers, linters and tests speaking of the code.
var codePhrases = map[marks][]string{
	ownFailure: {
		"compilation error", "compilation failure", "error ts", "error cs", "<<< failure!", "<<< error!",
		"there are test failures", "there were failing tests", "test result: failed", "undefined reference to",
		"would reformat", "failure/error:", "*** failed ***", "the following tests failed", "failed (failures=",
		"failed (errors=", "failed asserting that", "** test failed **", "warning: data race",
		"panic: test timed out", "error: addresssanitizer", "code style issues found", "checkstyle violation",
		"format violations", "cannot find symbol", "conflict (content)", "failed!  - failed:",
		"short test summary info", "npm err! test failed", "[  failed  ]", "#   failed test",
	},
	// Tests that pass log these too, so they count only near the end.
	exception: {
		"syntaxerror", "assertionerror", "assertionfailederror", "comparisonfailure", "nullpointerexception",
	},
	maybeOwnFailure: {"fail", "not ok", "panic", "error", "assert", "offense", "problem"},
	// A missing module or a failed compiler is the code's fault, unless a fault came first.
	failureSummary: {
		"could not compile", "compilation failed", "modulenotfounderror", "[build failed]", "[setup failed]",
	},
	expectation: {
		"expected ", "expected:", "expect(", "expecting", "want ", "want:", "=== run", "--- pass", "console.log",
		"console.error", "echo ", "grep ", "raise ", "throw new", "errors.new(",
	},
	// Whole words, since packages have such names too.
	pretence: {
		"assert ", "assert(", "assert.", "assertion", "simulated", "simulating", "simulate ", "inject ", "injected ",
		"injected:", "injecting", "injection ", "mock ", "mock:", "mock]", "mocked", "fake ", "fake:", "stub ",
		"stub:", "stubbed", "should ",
	},
	codeFault: {
		"nil pointer", "nullpointer", "nullreference", "typeerror", "index out of", "data race", "not equal",
		"to equal", "mismatch", "expected", "want", "assert", "simulat", "inject", "mock", "fake", "stub", "should",
	},
	// How a test fails when something that it needs is away.
	symptom: {
		"connection refused", "connection reset", "connection timed out", "connect timed out", "could not connect",
		"cannot connect", "unable to connect", "failed to connect", "establish connection", "establish a connection",
		"establish a new connection", "connectexception", "connectionerror", "econnrefused", "econnreset",
		"etimedout", "socket hang up", "i/o timeout", "handshake timeout", "no route to host", "unreachable",
		"net::err_", "not be resolved", "could not resolve", "name resolution", "no such host", "unknownhost",
		"enotfound", "eai_again", "name or service not known", "unavailable", "bad gateway", "gateway timeout",
		"too many requests", "pull rate limit",
	},
	diskSymptom: {"no space left", "disk space", "disk full", "enospc"},
}
