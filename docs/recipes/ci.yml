# Runs the tests, and lets flakewarden decide what blocks.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  merge_group:

permissions:
  contents: read
  actions: read # To fetch history and approvals.

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The changed files, and the base branch's settings.
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: YOUR_ORG/flakewarden@main
        with:
          run: go test ./...
