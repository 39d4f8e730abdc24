# golangci-lint, from conda-forge where that can be had, since building it takes minutes.
golangci=2.12.2
if [ ! -x "$TOOLS/golangci-lint-$golangci/bin/golangci-lint" ]; then
  if command -v micromamba >/dev/null; then
    micromamba create --yes --quiet --prefix "$TOOLS/golangci-lint-$golangci" --channel conda-forge "golangci-lint=$golangci"
  else
    GOBIN="$TOOLS/golangci-lint-$golangci/bin" go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci"
  fi
fi
ln -sf "$TOOLS/golangci-lint-$golangci/bin/golangci-lint" "$TOOLS/bin/"

python_linters=(ruff==0.17.8 mypy==2.5.0)
if [ "$(cat "$TOOLS/linters/installed" 2>/dev/null)" != "${python_linters[*]}" ]; then
  python3 -m venv --clear "$TOOLS/linters"
  "$TOOLS/linters/bin/pip" install --quiet --disable-pip-version-check "${python_linters[@]}"
  echo "${python_linters[*]}" >"$TOOLS/linters/installed"
fi
ln -sf "$TOOLS/linters/bin/ruff" "$TOOLS/linters/bin/mypy" "$TOOLS/bin/"
