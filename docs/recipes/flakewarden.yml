# .github/workflows/flakewarden.yml: reports on CI's runs, and keeps history, issues and reviews.
# It runs the default branch's code only, so it can hold a token that writes, for forks too.
name: flakewarden

on:
  workflow_run:
    workflows: [CI]
    types: [completed]
  issue_comment:
    types: [created]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  report:
    if: github.event_name == 'workflow_run' && github.event.workflow_run.conclusion != 'cancelled'
    runs-on: ubuntu-latest
    concurrency: flakewarden-report-${{ github.event.workflow_run.id }}
    permissions:
      contents: read
      actions: write # Only for --retry; read is enough without it.
      checks: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: YOUR_ORG/flakewarden@main # Your copy of flakewarden's repository.
      - id: report
        env:
          GITHUB_TOKEN: ${{ github.token }}
          RUN: ${{ github.event.workflow_run.id }}
        run: flakewarden github report --workflow-run "$RUN" --retry --write

  history:
    if: github.event_name != 'issue_comment' || startsWith(github.event.comment.body, '/flakewarden ')
    runs-on: ubuntu-latest
    # One writer at a time. A job that is dropped from the queue loses nothing: the next one catches up.
    concurrency: flakewarden-history
    permissions:
      contents: read
      actions: read
      issues: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # Owners come from the log.
      - uses: YOUR_ORG/flakewarden@main
      - id: update
        env:
          GITHUB_TOKEN: ${{ github.token }}
          # A run that is attempted again keeps its old date, so look far back once a day.
          SINCE: ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && '30d' || '2d' }}
        run: |
          flakewarden github backfill --workflow ci.yml --since "$SINCE"
          flakewarden github review --write
          flakewarden github issues --write
          flakewarden prune --older-than 90d
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() && hashFiles('.flakewarden/history.db') != '' }} # Also what was read before a rate limit.
        with:
          path: .flakewarden/history.db
          key: flakewarden-history-${{ github.run_id }}-${{ github.run_attempt }}
          enableCrossOsArchive: true
