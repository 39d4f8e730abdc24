# Chromium, and the npm packages of .ci/node/package.json.
apt_install chromium
if ! cmp -s .ci/node/package.json "$TOOLS/node/installed.json"; then
  mkdir -p "$TOOLS/node"
  cp .ci/node/package.json "$TOOLS/node/"
  npm install --prefix "$TOOLS/node" --no-audit --no-fund --no-package-lock --loglevel=error
  cp .ci/node/package.json "$TOOLS/node/installed.json"
fi
export FLAKEWARDEN_TEST_NODE_MODULES="$TOOLS/node/node_modules"
