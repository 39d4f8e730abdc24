#!/usr/bin/env bash
# Runs the action's test command or triages its reports, and names the verdicts' file in the output "verdicts".
set -euo pipefail

export FLAKEWARDEN_DB="${FLAKEWARDEN_INPUT_DB:-${FLAKEWARDEN_DB:-}}"
line=${FLAKEWARDEN_INPUT_RUN%$'\n'}
line=${line//$'\\\n'/}
flags=(--format json --allow-empty="${FLAKEWARDEN_INPUT_ALLOW_EMPTY:-false}")
flags+=(--variant "$FLAKEWARDEN_INPUT_VARIANT" --log "$FLAKEWARDEN_INPUT_LOG")
operands=()
while read -r report; do
  if [ -z "$report" ]; then
    continue
  elif [ -n "$line" ]; then
    flags+=(--report "$report")
  else
    operands+=("$report")
  fi
done <<< "$FLAKEWARDEN_INPUT_REPORTS"

if [ -n "$line" ]; then
  verb=run
  # A second command, a pipe or a redirection cannot stand in an array.
  if [[ $line == *$'\n'* ]] || ! "$BASH" -n -c "operands=($line"$'\n)' 2> /dev/null; then
    echo "::error::the input run takes one command; put several in a script, and run that"
    exit 2
  fi
  set +u
  eval "operands=($line"$'\n)'
  set -u
else
  verb=triage
  flags+=(--expect-reports "$FLAKEWARDEN_INPUT_EXPECT_REPORTS")
  # An empty exit code means that the tests' step died before it could give one.
  if [ "$FLAKEWARDEN_INPUT_EXIT_CODE" != unknown ]; then flags+=(--exit-code "${FLAKEWARDEN_INPUT_EXIT_CODE:-255}"); fi
fi

verdicts=$(mktemp "$RUNNER_TEMP/flakewarden-verdicts-XXXXXXXX")
flakewarden "$verb" "${flags[@]}" -- "${operands[@]}" > "$verdicts" || [ -s "$verdicts" ] || exit 2
echo "verdicts=$verdicts" >> "$GITHUB_OUTPUT"
