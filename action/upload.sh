#!/usr/bin/env bash
# Chooses the action that uploads the folder $RUNNER_TEMP/$ARTIFACT, and names it in the output "to".
set -euo pipefail

echo "name=$ARTIFACT" >> "$GITHUB_OUTPUT"
case $GITHUB_SERVER_URL in
  https://github.com | https://*.ghe.com)
    echo "to=cloud" >> "$GITHUB_OUTPUT"
    exit 0
    ;;
esac

# Version 4 refuses Enterprise Server (https://github.com/actions/toolkit/issues/2439), and github.com fails
# any job that names version 3, even in a step that is skipped. A local action is read only when it runs.
mkdir -p .flakewarden/upload
echo '*' > .flakewarden/upload/.gitignore
cat > .flakewarden/upload/action.yml << EOF
name: upload
description: Uploads an artifact to GitHub Enterprise Server.
runs:
  using: composite
  steps:
    - uses: actions/upload-artifact@v3
      with:
        name: $ARTIFACT
        path: \${{ runner.temp }}/$ARTIFACT
EOF
echo "to=server" >> "$GITHUB_OUTPUT"
