# The launchers behind which run finds a test runner: make, tox, pnpm and Yarn. npm comes with Node.
apt_install make
launchers="tox==4.23.2 pnpm@9.15.9 yarn@1.22.22"
if [ "$(cat "$TOOLS/launchers/installed" 2>/dev/null)" != "$launchers" ]; then
  read -r tox node_launchers <<<"$launchers"
  python3 -m venv "$TOOLS/launchers"
  "$TOOLS/launchers/bin/pip" install --quiet --disable-pip-version-check "$tox"
  # shellcheck disable=SC2086
  npm install --prefix "$TOOLS/launchers" --no-audit --no-fund --no-package-lock --loglevel=error $node_launchers
  echo "$launchers" >"$TOOLS/launchers/installed"
fi
ln -sf "$TOOLS/launchers/bin/tox" "$TOOLS/launchers/node_modules/.bin/"{pnpm,yarn} "$TOOLS/bin/"
