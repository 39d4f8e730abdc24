# The real producers of reports that are not there for the reruns already.
command -v ctest >/dev/null || apt_install cmake
[ -x "$TOOLS/bin/gotestsum" ] || GOBIN="$TOOLS/bin" go install gotest.tools/gotestsum@v1.13.0
[ -x "$TOOLS/bin/go-junit-report" ] || GOBIN="$TOOLS/bin" go install github.com/jstemmer/go-junit-report/v2@v2.1.0
