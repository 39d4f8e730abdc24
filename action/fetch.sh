#!/usr/bin/env bash
# Fetches saved history for the action, once in a job, and says how that went in the output "state".
set -euo pipefail

kept="$RUNNER_TEMP/flakewarden-history"
fetch=(github fetch --format json --workflow "$WORKFLOW")
case $HISTORY in
  fetch | require) ;;
  keep)
    if [[ $GITHUB_WORKFLOW_REF != */.github/workflows/"$WORKFLOW"@* ]]; then
      echo "::error::history is taken only from $WORKFLOW; rename this workflow's file, or set history-workflow everywhere"
      exit 2
    fi
    fetch+=(--tidy --write)
    ;;
  *)
    echo "::error::the input history is one of fetch, require, none, keep and save"
    exit 2
    ;;
esac
if [ -d "$kept" ]; then exit 0; fi
mkdir "$kept"

# A store that came with the change could hold any approval.
if ! tracked=$(git ls-files -- ':(top,icase).flakewarden' 2> /dev/null) || [ -n "$tracked" ]; then
  own="$(git rev-parse --show-toplevel 2> /dev/null || pwd)/.flakewarden"
  if [ -L "$own" ]; then rm "$own"; fi
  rm -f "$own"/history.db{,-wal,-shm}
fi

flakewarden "${fetch[@]}" > "$kept/fetched.json" || true
field() { sed -n "s/^  \"$1\": \"\(.*\)\",\$/\1/p" "$kept/fetched.json"; }
state=$(field state)
echo "state=$state" >> "$GITHUB_OUTPUT"

case $HISTORY/$state/$GITHUB_EVENT_NAME in
  */fetched/* | */server/*) ;;
  */none/*)
    echo "::warning::$WORKFLOW has saved no history yet"
    ;;
  keep/expired/workflow_dispatch | require/expired/* | fetch/expired/*)
    echo "::warning::the saved history has expired, with its approvals; running $WORKFLOW by hand starts it anew"
    ;;
  fetch/forbidden/*)
    echo "::warning::history could not be fetched; give this job the permission actions: read"
    ;;
  fetch/*)
    echo "::warning::history could not be fetched, so quarantines may not apply in this job"
    ;;
  *)
    echo "::error::history could not be fetched, and this job must not go on without it"
    exit 2
    ;;
esac

# Only a job that has come this far may save.
if [ "$HISTORY" = keep ]; then field store > "$RUNNER_TEMP/flakewarden-store"; fi
