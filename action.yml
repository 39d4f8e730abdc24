name: flakewarden
description: Tells real defects from flaky tests and environment faults, and fails the job only for what blocks.

inputs:
  reports:
    description: Test reports to triage, one file, folder or glob a line. With neither this nor verdicts, the action only installs the command and restores history.
  verdicts:
    description: A file with the JSON of `flakewarden run` or `triage`, to report in place of triaging reports.
  exit-code:
    description: The test command's exit code. One that no failed test explains fails the job.
    default: unknown
  variant:
    description: The matrix cell, which has a history of its own. Leave shards out of it.
  expect-reports:
    description: Fail unless the job has this many reports.
    default: "0"
  allow-empty:
    description: Let a job with no tests pass. With an exit-code of 0, its folders and globs may also hold no report.
    default: "false"
  log:
    description: A file with the tests' log, which can show a fault of the environment.
  db:
    description: A postgres:// address or a SQLite path. By default, history comes from the cache.
  write:
    description: Also keep a check run and a pull request comment for this job.
    default: "false"
  name:
    description: The name of that check run and comment.
    default: ${{ github.workflow }} / ${{ github.job }}${{ strategy.job-total > 1 && format(' {0}', strategy.job-index) || '' }} (${{ github.event_name }})
  token:
    description: The token to write with.
    default: ${{ github.token }}

outputs:
  status:
    description: green, red or retryable.
    value: ${{ steps.report.outputs.status }}
  exit-code:
    description: 0, 1 or 3, as triage exits.
    value: ${{ steps.report.outputs.exit-code }}
  blocking:
    description: The number of failures that block.
    value: ${{ steps.report.outputs.blocking }}
  real-defects:
    description: The number of failures labelled real_defect.
    value: ${{ steps.report.outputs.real-defects }}
  flaky:
    description: The number of failures labelled flaky.
    value: ${{ steps.report.outputs.flaky }}
  environment:
    description: The number of failures labelled environment.
    value: ${{ steps.report.outputs.environment }}

runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        source=$(find . -type f -not -path './.git/*' -not -path '*/testdata/*' | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "source=$source" >> "$GITHUB_OUTPUT"
        if command -v go > /dev/null; then echo "go=true" >> "$GITHUB_OUTPUT"; fi
        if [ -d "$RUNNER_TEMP/flakewarden-bin" ]; then echo "installed=true" >> "$GITHUB_OUTPUT"; fi
        echo "$RUNNER_TEMP/flakewarden-bin" >> "$GITHUB_PATH"

    - id: built
      if: steps.prepare.outputs.installed != 'true'
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/flakewarden-bin
        key: flakewarden-bin-${{ runner.os }}-${{ runner.arch }}-${{ steps.prepare.outputs.source }}

    # A Go that is there already fetches the toolchain it needs, and stays the job's own.
    - if: steps.built.outcome == 'success' && steps.built.outputs.cache-hit != 'true' && steps.prepare.outputs.go != 'true'
      uses: actions/setup-go@v5
      with:
        go-version: stable
        cache: false

    - id: build
      if: steps.built.outcome == 'success' && steps.built.outputs.cache-hit != 'true'
      shell: bash
      run: |
        unset GOOS GOARCH GOFLAGS
        GOTOOLCHAIN=auto GOWORK=off go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/flakewarden-bin/" ./cmd/flakewarden

    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/flakewarden-bin
        key: ${{ steps.built.outputs.cache-primary-key }}

    # Only a workflow of the default branch saves history, so every branch and fork can read it and none can change it.
    - if: inputs.db == '' && steps.prepare.outputs.installed != 'true'
      uses: actions/cache/restore@v4
      with:
        path: .flakewarden/history.db
        key: flakewarden-history-
        restore-keys: flakewarden-history-
        enableCrossOsArchive: true

    - id: report
      if: inputs.reports != '' || inputs.verdicts != ''
      shell: bash
      env:
        REPORTS: ${{ inputs.reports }}
        VERDICTS: ${{ inputs.verdicts }}
        EXIT_CODE: ${{ inputs.exit-code }}
        VARIANT: ${{ inputs.variant }}
        EXPECT_REPORTS: ${{ inputs.expect-reports }}
        ALLOW_EMPTY: ${{ inputs.allow-empty }}
        LOG: ${{ inputs.log }}
        DB: ${{ inputs.db }}
        WRITE: ${{ inputs.write }}
        NAME: ${{ inputs.name }}
        TOKEN: ${{ inputs.token }}
      run: |
        export FLAKEWARDEN_DB="${DB:-${FLAKEWARDEN_DB:-}}"
        out=$(mktemp -d "$RUNNER_TEMP/flakewarden-run-$GITHUB_RUN_ATTEMPT-XXXXXXXX")
        if [ -z "$VERDICTS" ]; then
          VERDICTS="$out/verdicts.json"
          triage=(triage --format json --expect-reports "$EXPECT_REPORTS" --allow-empty="${ALLOW_EMPTY:-false}" --variant "$VARIANT" --log "$LOG")
          # An empty exit code means that the tests' step died before it could give one.
          if [ "$EXIT_CODE" != unknown ]; then triage+=(--exit-code "${EXIT_CODE:-255}"); fi
          triage+=(--)
          while read -r report; do
            if [ -n "$report" ]; then triage+=("$report"); fi
          done <<< "$REPORTS"
          flakewarden "${triage[@]}" > "$VERDICTS" || [ -s "$VERDICTS" ] || exit 2
        fi
        if [ "$WRITE" = true ]; then export GITHUB_TOKEN="$TOKEN"; else unset GITHUB_TOKEN GH_TOKEN; fi
        flakewarden github report --write="$WRITE" --name "$NAME" --save-run "$out/flakewarden-run.jsonl" -- "$VERDICTS" ||
          echo "::warning::flakewarden could not report in full"
        if [ -f "$out/flakewarden-run.jsonl" ]; then echo "artifact=${out##*/}" >> "$GITHUB_OUTPUT"; fi

    - if: steps.report.outputs.artifact != ''
      uses: actions/upload-artifact@v4
      continue-on-error: true
      with:
        name: ${{ steps.report.outputs.artifact }}
        path: ${{ runner.temp }}/${{ steps.report.outputs.artifact }}/flakewarden-run.jsonl

    - id: verdict
      if: inputs.reports != '' || inputs.verdicts != ''
      shell: bash
      env:
        EXIT_CODE: ${{ steps.report.outputs.exit-code }}
      run: exit "${EXIT_CODE:-2}"
