# .github/workflows/flakewarden.yml: reports on CI's runs, and keeps history, issues and reviews.
# It runs the default branch's code only, so it can hold a token that writes, for forks too.
# History is trusted because this file saved it: add no job here that runs a pull request's code.
name: flakewarden

on:
  workflow_run:
    workflows: [[pattern .Workflow.Name]]
    types: [completed]
  issue_comment:
    types: [created]
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions: {}

jobs:
  report:
    if: github.event_name == 'workflow_run'
    runs-on: ubuntu-latest
    concurrency: flakewarden-report-${{ github.event.workflow_run.id }}
    permissions:
      contents: read
      actions: write # Only for --retry; read is enough without it.
      checks: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: [[scalar .Action]]
        with:
          history: require
      - id: report
        env:
          GITHUB_TOKEN: ${{ github.token }}
          RUN: ${{ github.event.workflow_run.id }}
        run: flakewarden github report --workflow-run "$RUN" --retry --wait 2h --write

  history:
    if: >-
      (github.event_name != 'issue_comment' || startsWith(github.event.comment.body, '/flakewarden ')) &&
      (github.event_name != 'workflow_dispatch' || github.ref_name == github.event.repository.default_branch)
    runs-on: ubuntu-latest
    # One writer at a time. A job that is dropped from the queue loses nothing: the next reads all runs and comments.
    concurrency: flakewarden-history
    permissions:
      contents: read
      actions: write # To delete old copies of history.
      checks: read
      issues: write
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # Owners come from the log.
      - id: keep
        uses: [[scalar .Action]]
        with:
          history: keep
      - id: update
        env:
          GITHUB_TOKEN: ${{ github.token }}
          WORKFLOW: [[scalar .Workflow.File]]
          # A run that is attempted again keeps its old date, so look far back once a day.
          SINCE: ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && '30d' || '2d' }}
        run: |
          flakewarden github backfill --workflow "$WORKFLOW" --since "$SINCE"
          flakewarden github review --write
          flakewarden github issues --write
          flakewarden prune --older-than 90d
      - uses: [[scalar .Action]]
        if: ${{ !cancelled() && steps.keep.outcome == 'success' }} # Also what was read before a rate limit.
        with:
          history: save
