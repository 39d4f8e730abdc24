# The linters for Go and Python.
go_tool golangci-lint 2.12.2 github.com/golangci/golangci-lint/v2/cmd/golangci-lint

python_linters=(ruff==0.17.8 mypy==2.5.0)
if [ "$(cat "$TOOLS/linters/installed" 2>/dev/null)" != "${python_linters[*]}" ]; then
  python3 -m venv --clear "$TOOLS/linters"
  "$TOOLS/linters/bin/pip" install --quiet --no-compile --disable-pip-version-check "${python_linters[@]}"
  echo "${python_linters[*]}" >"$TOOLS/linters/installed"
fi
ln -sf "$TOOLS/linters/bin/ruff" "$TOOLS/linters/bin/mypy" "$TOOLS/bin/"
