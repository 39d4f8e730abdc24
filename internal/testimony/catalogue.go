package testimony

import "github.com/flakewarden/flakewarden/evidence"

// weight is how much a message proves by itself.
type weight int

const (
	// inTransfer is a fault only where a tool was fetching or sending something.
	inTransfer weight = iota
	// inLog is a fault in a job's log, but a test could provoke it.
	inLog
	// anywhere is a fault even as a test's own message.
	anywhere
)

// catalogue holds the tools' own words for faults of the infrastructure. The first row that matches wins.
var catalogue = []struct {
	cause  evidence.Cause
	weight weight
	says   phrases
}{
	// Operating systems, runtimes and runners.
	{evidence.DiskFull, anywhere, anyOf("no space left on device", "not enough space on the disk", "disk quota exceeded")},
	{evidence.DiskFull, inLog, anyOf("out of disk space", "not enough disk space", "insufficient disk space", "you don't have enough free space",
		"low on resource: ephemeral-storage", "low on resource: nodefs", "node had condition: [diskpressure]", "code enospc")},
	// A heap that ran out is not here: that is what a leak in the change looks like.
	{evidence.OutOfMemory, inLog, anyOf("oomkilled", "oom-killed", "oom-kill:", "out of memory: kill", "low on resource: memory",
		"killed signal terminated program", "fork: cannot allocate memory", "paging file is too small", "insufficient memory for the java runtime")},

	// GitHub Actions and Azure Pipelines.
	{evidence.LostRunner, inLog, anyOf("runner has received a shutdown signal", "agent has received a shutdown signal", "lost communication with the server",
		"we stopped hearing from agent", "was not acquired by runner", "hosted runner encountered an error", "received request to deprovision",
		"github actions has encountered an internal error", "agent did not connect within")},
	// GitLab, Buildkite, CircleCI, Travis CI and TeamCity.
	{evidence.LostRunner, inLog, anyOf("job failed (system failure)", "runner system failure", "runner_system_failure", "exited with status -1 (agent lost)",
		"agent was lost", "agent lost", "infrastructure_fail", "unexpected environment preparation error",
		"error occurred while generating the build script", "build agent was disconnected", "agent unregistered")},
	// Jenkins.
	{evidence.LostRunner, inLog, anyOf("went offline during the build", "hudson.remoting.channelclosedexception", "hudson.remoting.requestabortedexception",
		"unexpected termination of the channel", "backing channel '", "agentofflineexception", "removednodecause", "agent was removed",
		"seems to be removed or offline", "fatal: java.nio.channels.closedchannelexception")},
	// Kubernetes, Prow, kind and cloud machines.
	{evidence.LostRunner, inLog, anyOf("pod got deleted unexpectedly", "pod was evicted", "pod pending timeout", "pod scheduling timeout",
		"imminent node shutdown", "instance was preempted", "spot instance interruption", "spot instance termination",
		"error execution phase wait-control-plane", "error execution phase kubelet-", "could not find a log line that matches")},
	// Docker and Podman.
	{evidence.LostRunner, inLog, anyOf("cannot connect to the docker daemon", "error during connect:", "error waiting for container: unexpected eof",
		"given pid did not die within timeout")},
	{evidence.ImagePull, anywhere, anyOf("pull rate limit", "toomanyrequests: ")},

	// Remote caches, mirrors and hosted services.
	{evidence.Outage, inLog, anyOf("failed to fetch blobs because they do not exist remotely", "remote.common.cachenotfoundexception",
		"lost inputs no longer available remotely", "hash sum mismatch", "mirror sync in progress", "could not get lock /var/lib/",
		"api rate limit exceeded", "secondary rate limit", "failed to resolve action download info", "etcdserver: request timed out",
		"etcdserver: leader changed", "insufficientinstancecapacity", "zone_resource_pool_exhausted", "temporary error (try again later)")},
	// git, curl and package managers.
	{evidence.Network, inLog, anyOf("fatal: early eof", "unexpected disconnect while reading sideband", "error: rpc failed; curl",
		"curl: (18)", "curl: (52)", "curl: (55)", "curl: (56)", "curl: (92)", "spurious network error", "http 000 connection failed",
		"there appears to be trouble with your network", "download has timed out", "urllib3.exceptions.readtimeouterror",
		"configured httpclient.timeout", "gem::remotefetcher::unknownhosterror")},

	// What went wrong with a transfer, in any tool's words.
	{evidence.DNS, inTransfer, anyOf("temporary failure in name resolution", "temporary failure resolving", "eai_again", "server misbehaving")},
	{evidence.DNS, inTransfer, unknownName},
	{evidence.Outage, inTransfer, anyOf("bad gateway", "service unavailable", "service temporarily unavailable", "gateway timeout", "gateway time-out",
		"internal server error", "too many requests", "code e500", "code e502", "code e503", "code e504", "code e429")},
	{evidence.Network, inTransfer, anyOf("connection reset", "econnreset", "etimedout", "esockettimedout", "err_socket_timeout", "timed out", "i/o timeout",
		"handshake timeout", "timeout was reached", "request timeout", "timeout exceeded", "deadline exceeded", "socket hang up", "unexpected eof", ": eof",
		"network is unreachable", "enetunreach", "no route to host", "connection refused", "econnrefused", "broken pipe", "connection broken",
		"connection closed", "connection aborted", "connection failed", "could not connect", "couldn't connect", "failed to connect",
		"remote end hung up", "remote host terminated", "failed to respond", "premature end of", "premature eof", "incompleteread", "stream error",
		"failure when receiving data", "ssl_error_syscall", "gnutls recv error", "forcibly closed", "operation too slow", "network error")},
}

// unknownName is also what a misspelt host gives, so it counts only for a well-known one.
var unknownName = anyOf("could not resolve host", "couldn't resolve host", "unable to resolve host", "no such host", "unknown host", "unknownhostexception",
	"enotfound", "name or service not known", "nodename nor servname", "could not resolve '")

var wellKnownHost = anyOf("github.com", "githubusercontent.com", "gitlab.com", "bitbucket.org", "docker.io", "docker.com", "quay.io", "ghcr.io", "gcr.io",
	"k8s.io", "npmjs.org", "yarnpkg.com", "nodejs.org", "pypi.org", "pythonhosted.org", "anaconda.org", "golang.org", "maven.org", "apache.org", "gradle.org",
	"crates.io", "rust-lang.org", "rubygems.org", "nuget.org", "debian.org", "ubuntu.com", "alpinelinux.org", "googleapis.com", "google.com", "microsoft.com")

var imageTransfer = anyOf("pull image", "pulling image", "failed to pull", "error pulling", "errimagepull", "docker://", "pinging container registry",
	"failed to resolve source metadata", "httpreadseeker", "failed to resolve reference", "error response from daemon", "failed to fetch oauth token",
	"failed to fetch anonymous token", "failed to do request", "received unexpected http status", "reading blob", "writing blob")

var transfer = anyOf("failed to fetch", "failed to download", "error downloading", "could not download", "unable to download", "download failed", "download error",
	"download of", "failed to get `", "could not transfer", "could not get '", "could not head '", "could not get resource", "could not fetch", "could not install packages",
	"npm err!", "npm error", "err_pnpm", "yn0001", "error an unexpected error occurred", "error error: http", "unable to access '", "rpc failed", "ssh: ",
	"kex_exchange_identification", "curl: (", "curl error", "wget: ", "condahttperror", "gem::remotefetcher", "go: ", "proxy.golang.org", "sum.golang.org",
	"unable to load the service index", "failed to retrieve information about", "failed to upload", "failed to createartifact", "artifacts failed",
	"artifact upload failed", "exec failed due to ioexception", "remote cache", "org.gradle.wrapper", "pip._vendor", "unexpected http response",
	"error: response status code does not indicate", "error]response status code does not indicate", "unable to connect to the server")

// changesFault is a request that was understood and refused.
var changesFault = anyOf("manifest unknown", "404 not found", "404  not found", "401 unauthorized", "403 forbidden", "code e404", "code e401", "code e403",
	"code etarget", "code eresolve", "pull access denied", "repository does not exist", "repository not found", "invalid reference format",
	"unauthorized: ", "authentication failed", "unknown revision", "could not find artifact", "no matching version", "unable to locate package",
	"no matching distribution", "failed to select a version", "executable file not found")

var warning = anyOf("warning", "warn", "retrying", "will retry", "trying again", "tries remaining", "ignoring", "ignored", "non-fatal", "falling back", "continuing")

var recovery = anyOf("successfully", "succeeded", "downloaded newer image", "pull complete", "build success", "recovered", "has been resolved", "is resolved",
	"back online", "downloaded from", "fetched ")

// echo marks a line that quotes a fault, as tests and scripts do.
var echo = anyOf("expected", "expect(", "expecting", "want", "assert", "simulat", "inject", "mock", "fake", "stub", "should", "=== run", "--- pass", "console.log",
	"console.error", "echo ", "grep ", "raise ", "throw new", "errors.new(")

// symptom is how a test fails when something that it needs is away.
var symptom = anyOf("connection refused", "connection reset", "connection timed out", "connect timed out", "could not connect", "cannot connect", "unable to connect",
	"failed to connect", "establish connection", "establish a connection", "establish a new connection", "connectexception", "connectionerror", "econnrefused",
	"econnreset", "etimedout", "socket hang up", "i/o timeout", "handshake timeout", "no route to host", "unreachable", "net::err_", "not be resolved",
	"could not resolve", "name resolution", "no such host", "unknownhost", "enotfound", "eai_again", "name or service not known", "unavailable", "bad gateway",
	"gateway timeout", "too many requests", "no space left", "disk space", "disk full", "enospc", "pull rate limit")
