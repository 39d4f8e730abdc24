# actionlint checks the workflows in docs/recipes, and has shellcheck check their scripts.
apt_install shellcheck
if ! actionlint --version 2>/dev/null | grep -qx 'v1.7.12'; then
  GOBIN="$TOOLS/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
fi
