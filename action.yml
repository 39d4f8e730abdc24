name: flakewarden
description: Tells real defects from flaky tests and environment faults, and fails the job only for what blocks.

inputs:
  run:
    description: One test command, to run behind `flakewarden run`, which retries its failures. Quotes and variables are read as bash reads them.
  working-directory:
    description: The folder in which the command runs, and from which the paths of other inputs start.
    default: .
  reports:
    description: Test reports to triage, or those that the command of `run` writes, one file, folder or glob a line. With none of run, reports and verdicts, the action only installs the command and fetches history.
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
    description: A postgres:// address or a SQLite path. By default, history is fetched from the default branch's workflow.
  history:
    description: What to do about saved history. `fetch` warns if it cannot be had, `require` fails, and `none` does without. `keep` and then `save` are for the one job that adds to it.
    default: fetch
  history-workflow:
    description: The file name of the workflow that saves history.
    default: flakewarden.yml
  write:
    description: Also keep a check run and a pull request comment for this job.
    default: "false"
  name:
    description: The name of that check run and comment.
    default: ${{ github.workflow }} / ${{ github.job }}${{ strategy.job-total > 1 && format(' {0}', strategy.job-index) || '' }} (${{ github.event_name }})
  token:
    description: The token to fetch history and to write with.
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

    - id: fetch
      if: inputs.db == '' && inputs.history != 'none' && inputs.history != 'save'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        HISTORY: ${{ inputs.history }}
        WORKFLOW: ${{ inputs.history-workflow }}
        GITHUB_TOKEN: ${{ inputs.token }}
      run: '"$BASH" "$GITHUB_ACTION_PATH/action/fetch.sh"'

    # History that a workflow kept in the cache goes into the first copy that is saved.
    - if: steps.fetch.outputs.state == 'none' || steps.fetch.outputs.state == 'forbidden'
      uses: actions/cache/restore@v4
      with:
        path: .flakewarden/history.db
        key: flakewarden-history-
        restore-keys: flakewarden-history-
        enableCrossOsArchive: true

    # The tests have a step of their own, with no token.
    - id: judge
      if: inputs.verdicts == '' && (inputs.run != '' || inputs.reports != '')
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        FLAKEWARDEN_INPUT_RUN: ${{ inputs.run }}
        FLAKEWARDEN_INPUT_REPORTS: ${{ inputs.reports }}
        FLAKEWARDEN_INPUT_EXIT_CODE: ${{ inputs.exit-code }}
        FLAKEWARDEN_INPUT_VARIANT: ${{ inputs.variant }}
        FLAKEWARDEN_INPUT_EXPECT_REPORTS: ${{ inputs.expect-reports }}
        FLAKEWARDEN_INPUT_ALLOW_EMPTY: ${{ inputs.allow-empty }}
        FLAKEWARDEN_INPUT_LOG: ${{ inputs.log }}
        FLAKEWARDEN_INPUT_DB: ${{ inputs.db }}
      run: '"$BASH" "$GITHUB_ACTION_PATH/action/judge.sh"'

    - id: report
      if: inputs.verdicts != '' || steps.judge.outputs.verdicts != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        VERDICTS: ${{ inputs.verdicts || steps.judge.outputs.verdicts }}
        DB: ${{ inputs.db }}
        WRITE: ${{ inputs.write }}
        NAME: ${{ inputs.name }}
        TOKEN: ${{ inputs.token }}
      run: |
        export FLAKEWARDEN_DB="${DB:-${FLAKEWARDEN_DB:-}}"
        out=$(mktemp -d "$RUNNER_TEMP/flakewarden-run-$GITHUB_RUN_ATTEMPT-XXXXXXXX")
        if [ "$WRITE" = true ]; then export GITHUB_TOKEN="$TOKEN"; else unset GITHUB_TOKEN GH_TOKEN; fi
        flakewarden github report --write="$WRITE" --name "$NAME" --save-run "$out/flakewarden-run.jsonl" -- "$VERDICTS" ||
          echo "::warning::flakewarden could not report in full"
        if [ -f "$out/flakewarden-run.jsonl" ]; then echo "artifact=${out##*/}" >> "$GITHUB_OUTPUT"; fi

    - id: save
      if: inputs.db == '' && inputs.history == 'save'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      run: '"$BASH" "$GITHUB_ACTION_PATH/action/save.sh"'

    - id: upload
      if: steps.report.outputs.artifact != '' || steps.save.outputs.artifact != ''
      shell: bash
      env:
        ARTIFACT: ${{ steps.report.outputs.artifact || steps.save.outputs.artifact }}
      run: '"$BASH" "$GITHUB_ACTION_PATH/action/upload.sh"'

    # A run that is not uploaded must not fail its tests. History that is not uploaded fails its job, below.
    - id: to-cloud
      if: steps.upload.outputs.to == 'cloud'
      uses: actions/upload-artifact@v4
      continue-on-error: true
      with:
        name: ${{ steps.upload.outputs.name }}
        path: ${{ runner.temp }}/${{ steps.upload.outputs.name }}

    - id: to-server
      if: steps.upload.outputs.to == 'server'
      uses: ./.flakewarden/upload
      continue-on-error: true

    - id: uploaded
      if: steps.to-cloud.outcome == 'failure' || steps.to-server.outcome == 'failure'
      shell: bash
      env:
        HISTORY: ${{ inputs.history }}
      run: |
        if [ "$HISTORY" = save ]; then echo "::error::history was not saved; the next job goes on from the last copy"; exit 1; fi
        echo "::warning::this job's run was not uploaded, and will be missing from history"

    - id: verdict
      if: inputs.run != '' || inputs.reports != '' || inputs.verdicts != ''
      shell: bash
      env:
        EXIT_CODE: ${{ steps.report.outputs.exit-code }}
      run: exit "${EXIT_CODE:-2}"
