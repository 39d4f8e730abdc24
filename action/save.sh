#!/usr/bin/env bash
# Puts the store beside the list of the copies that it holds, and names their folder in the output "artifact".
set -euo pipefail

if [ ! -f "$RUNNER_TEMP/flakewarden-store" ]; then
  echo "::error::history is saved only after a step with history: keep has succeeded"
  exit 2
fi
store=$(cat "$RUNNER_TEMP/flakewarden-store")
if [ ! -s "$store" ]; then exit 0; fi # It is on a server, or nothing was stored.
if [ -s "$store-wal" ]; then
  echo "::error::a command was killed while it wrote, so history is not saved; the next job goes on from the last copy"
  exit 2
fi
cp "$store" "$RUNNER_TEMP/flakewarden-history/history.db"
echo "artifact=flakewarden-history" >> "$GITHUB_OUTPUT"
