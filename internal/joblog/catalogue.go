package joblog

// faultPhrases holds the tools' own words for faults of the infrastructure. A message that a
// mistake in the change gives as well, such as a service that would not start, is not here.
//
// Here and in transferPhrases, wording is signed if no application would choose it for a line of its own.
var faultPhrases = map[marks][]string{
	noSpace | signed: {"no space left on device", "not enough space on the disk", "disk quota exceeded"},
	lowDisk | signed: {
		"you don't have enough free space", "low on resource: ephemeral-storage", "low on resource: nodefs",
		"node had condition: [diskpressure]", "code enospc", "write error. out of diskspace",
		"ephemeral local storage usage exceeds",
	},
	lowDisk: {
		"out of disk space", "not enough disk space", "insufficient disk space", "not enough free disk space",
		"more space needed on the", "database or disk is full",
	},
	// A heap that ran out is not here: that is what a leak in the change looks like.
	killedForMemory | signed: {"oom-kill:", "out of memory: kill", "low on resource: memory"},
	killedForMemory: {
		"oomkilled", "oom-killed", "killed signal terminated program", "internal compiler error: killed",
		"unable to execute command: killed", "terminated with signal 9", "compile: signal: killed",
		"link: signal: killed", "fork: cannot allocate memory", "virtual memory exhausted", "paging file is too small",
		"insufficient memory for the java runtime", "error='cannot allocate memory'",
		"error=12, cannot allocate memory",
	},
	runnerLost | signed: {
		// GitHub Actions and Azure Pipelines.
		"runner has received a shutdown signal", "##[error]the agent has received a shutdown signal",
		"runner lost communication with the server", "lost communication with the server. verify the machine",
		"we stopped hearing from agent", "was not acquired by runner", "hosted runner encountered an error",
		"github actions has encountered an internal error", "tf400898:",
		// GitLab, Buildkite, CircleCI, Travis CI and Prow.
		"job failed (system failure)", "runner_system_failure", "(agent lost)", "infrastructure_fail",
		"unexpected environment preparation error", "error occurred while generating the build script",
		"pod got deleted unexpectedly",
		// Jenkins.
		"went offline during the build", "hudson.remoting.channelclosedexception",
		"hudson.remoting.requestabortedexception", "unexpected termination of the channel", "backing channel '",
		"agentofflineexception", "removednodecause", "seems to be removed or offline",
		"channel is closing down or has closed down", "wrapper script does not seem to be touching the log file",
		"missing workspace - node",
		// Container runtimes and kind.
		"cannot connect to the docker daemon", "cannot connect to podman",
		"error waiting for container: unexpected eof", "failed to create cluster: could not find a log line",
	},
	runnerLost: {
		// CI systems.
		"agent has received a shutdown signal", "lost communication with the server", "received request to deprovision",
		"agent did not connect within", "repeatedly failed to be acquired",
		"encountered an error while running your job", "runner system failure", "error: preparation failed:",
		"aborted: terminated", "agent was lost", "error occurred while booting", "build agent was disconnected",
		"agent was removed", "fatal: java.nio.channels.closedchannelexception", "agent has not been fully initialized",
		"timeout waiting for agent to come back",
		// Kubernetes, Prow and cloud machines.
		"pod was evicted", "pod pending timeout", "pod scheduling timeout", "node was unreachable",
		"imminent node shutdown", "instance was preempted", "spot instance interruption", "spot instance termination",
		"timed out waiting for pod to start",
		// Docker, emulators and build daemons.
		"error during connect:", "timeout waiting for emulator to boot", "failed to boot the simulator",
		"unable to boot the simulator", "hdiutil: create failed - resource busy", "timeout waiting to lock",
	},
	// Web frameworks have an exception called TooManyRequests too.
	pullLimited | signed: {
		"pull rate limit", "daemon: toomanyrequests", "toomanyrequests: you have reached",
		"toomanyrequests: rate exceeded",
	},
	// Remote caches, mirrors, registries and hosted services.
	serviceFault | signed: {
		"failed to fetch blobs because they do not exist remotely", "remote.common.cachenotfoundexception",
		"lost inputs no longer available remotely", "failed to query remote execution capabilities",
		"hash sum mismatch", "mirror sync in progress", "could not get lock /var/lib/",
		"unable to acquire the dpkg frontend lock", "clearsigned file isn't valid",
		"cannot retrieve metalink for repository", "failed to resolve action download info",
		"remote: internal server error", "fatal error in commit_refs",
		"gitlab is currently unable to handle this request",
	},
	serviceFault: {
		"file has unexpected size", "temporary error (try again later)", "api rate limit exceeded",
		"secondary rate limit", "403: rate limit exceeded", "403 (rate limit exceeded)", "403 rate limit exceeded",
		"our services aren't available right now", "no server is currently available to service your request",
		"blob upload unknown", "etcdserver: request timed out", "etcdserver: leader changed",
		"insufficientinstancecapacity", "zone_resource_pool_exhausted",
		"does not have enough resources available to fulfill", "requestlimitexceeded",
	},
	// git, curl, package managers and CI systems' own transfers.
	networkFault | signed: {
		"fatal: early eof", "unexpected disconnect while reading sideband", "error: rpc failed; curl",
		"error: rpc failed; result=56", "bytes of body are still expected", "curl: (18)", "curl: (92)",
		"http 000 connection failed", "gem::remotefetcher::unknownhosterror", "npm err! network", "npm error network",
		"err_pnpm_meta_fetch_fail", "extracting tar content of undefined failed", "keyserver timed out",
		"keyserver communications error", "keyserver receive failed: cannot assign",
		"keyserver receive failed: server indicated", "keyserver receive failed: no keyserver available",
		"keyserver receive failed: keyserver error", "keyserver receive failed: end of file",
	},
	networkFault: {
		"download has timed out", "artifact download failed after", "blob upload stalled", "upload progress stalled",
		"cannot reuse body, request must be retried", "retrieval incomplete: got only",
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
		"err_pnpm_fetch_429", "toomanyrequests: ",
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
		"could not create connection to", "configured httpclient.timeout", "err_socket_timeout",
		"http2: client connection lost",
	},
}

// transferPhrases tell a tool that is fetching or sending something from a program that talks to its own server.
var transferPhrases = map[marks][]string{
	transfer | signed: {
		// git, curl, wget and ssh.
		"fatal: unable to access '", "rpc failed; ", "fatal: unable to connect to", "fatal: the remote end",
		"ssh: connect to host", "ssh: could not resolve", "kex_exchange_identification", "ssh_exchange_identification",
		"curl: (", "wget: ", "|:443... ", "|:80... ", ")... failed: ", "http request sent, awaiting",
		// Package managers.
		"npm err!", "npm error", "err_pnpm", "yn0001", "yn0035", "error an unexpected error occurred: \"http",
		"gyp err!", "could not install packages", "pip._vendor", "condahttperror", "could not transfer artifact",
		"could not transfer metadata", "could not get 'http", "could not head 'http",
		"failed to read artifact descriptor", "spurious network error", "gem::remotefetcher", "bundler::httperror",
		"bundler::fetcher", "unable to load the service index", "composer\\downloader", "cdn: trunk",
		"e: failed to fetch http", "w: failed to fetch http", "errors during downloading metadata",
	},
	transfer: {
		"failed to fetch", "failed to download", "fail to download", "error downloading", "could not download",
		"couldn't download", "unable to download", "cannot download", "download failed", "download error",
		"download of", "downloading http", "downloading from", "downloading '", "not be downloaded", "error fetching",
		"unable to fetch", "could not fetch", "couldn't fetch", "failed to upload", "upload failed",
		"error uploading", "failed to install browsers", "failed to set up chrom", "• installing ",
		"error while installing",
		// git, curl and ssh.
		"unable to access '", "rpc failed", "failed to clone", "ssh: ", "curl error", "gh: ", "invoke-webrequest",
		"invoke-restmethod", "exception calling \"download", "keyserver",
		// Languages' package managers and build tools.
		"error an unexpected error occurred", "error error: http", "trouble with your network", "pip/_vendor",
		"pip\\_vendor", "retrying (retry(", "poetry/installation", "condaerror", "could not transfer",
		"transfer failed for", "could not get '", "could not head '", "could not get resource", "org.gradle.wrapper",
		"maven.wrapper", "server access error", "failed to get `", "error sending request for url", "go: ",
		"couldn't connect to 'http", "failed to retrieve information about", "cannot open url", "httpexceptionrequest",
		"failed to query available provider", "remote cache", "errors during bulk transfer",
		// Systems' package managers and CI systems.
		"err http", "[mirror] ", "fetch http", "error: https://", "cache service responded", "failed retrieving file",
		"artifacts failed", "artifacts from coordinator", "artifacts to coordinator", "failed to createartifact",
		"failed to finalizeartifact", "failed to make request after", "unexpected http response",
		"response status code does not indicate", "unable to connect to the server", "##[error]httperror",
		"##[error]request", "##[error]read e", "##[error]connect e", "##[error]socket ", "##[error]getaddrinfo",
		"##[error]service ", "download action repository", "attempting to download",
	},
	imageTransfer | signed: {
		"errimagepull", "docker://", "pinging container registry", "failed to resolve source metadata",
		"httpreadseeker", "error response from daemon",
	},
	imageTransfer: {
		"pull image", "pulling image", "failed to pull", "error pulling", "pulling from ",
		"failed to resolve reference", "failed to fetch oauth token", "failed to fetch anonymous token",
		"failed to do request", "received unexpected http status", "reading blob", "writing blob", "copying blob",
		"failed to push", "error pushing", "the push refers to", "pulling fs layer", "unable to find image '",
		"error parsing http ", "failed to authorize:", "failed to copy: ", "unexpected status from ",
		"unexpected status: ", "reading manifest", "error writing layer blob",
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
	nameSymptom: {
		"not be resolved", "could not resolve", "name resolution", "no such host", "unknownhost", "enotfound",
		"eai_again", "name or service not known", "net::err_name_",
	},
	linkSymptom: {
		"connection reset", "connection timed out", "connect timed out", "could not connect", "cannot connect",
		"unable to connect", "failed to connect", "establish connection", "establish a connection",
		"establish a new connection", "connectexception", "connectionerror", "econnreset", "etimedout",
		"socket hang up", "i/o timeout", "handshake timeout", "no route to host", "unreachable", "net::err_",
	},
	// The other machine was reached, and said no.
	answerSymptom: {
		"connection refused", "econnrefused", "net::err_connection_refused", "unavailable", "bad gateway",
		"gateway timeout", "too many requests", "pull rate limit",
	},
	diskSymptom: {"no space left", "disk space", "disk full", "enospc"},
}
