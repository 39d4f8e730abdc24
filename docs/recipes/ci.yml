# .github/workflows/ci.yml: runs the tests, and lets flakewarden decide what blocks.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false # A cancelled shard is lost tests.
      matrix:
        os: [ubuntu-latest, windows-latest]
        shard: [1, 2]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The changed files, and the base branch's quarantine file.

      - id: tests
        shell: bash
        env:
          SHARD: ${{ matrix.shard }}
        run: | # Your own test command, which writes its reports to reports/.
          code=0
          ./run-tests --shard "$SHARD/2" || code=$?
          echo "exit-code=$code" >> "$GITHUB_OUTPUT"

      - uses: YOUR_ORG/flakewarden@main # Your copy of flakewarden's repository.
        if: ${{ !cancelled() }}
        with:
          reports: reports
          exit-code: ${{ steps.tests.outputs.exit-code }}
          variant: ${{ matrix.os }} # The cell, without the shard.
