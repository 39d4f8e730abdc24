# Runs the tests, and lets flakewarden decide what blocks.
name: [[scalar .Workflow.Name]]

on:
  push:
    branches: [[pattern .MainBranch]]
  pull_request:
  merge_group:

permissions:
  contents: read
  actions: read # To fetch history and approvals.

jobs:
[[- range $i, $suite := .Suites]][[if $i]]
[[end]]
  [[.Job]]:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # The changed files, and the base branch's settings.
[[- range .Tools]][[if .Action]]
      - uses: [[.Action]]
[[- with .With]]
        with:
[[- range $key, $value := .]]
          [[$key]]: [[scalar $value]]
[[- end]][[end]][[end]]
[[- $dir := .Dir]][[range .Install]]
      - run: [[scalar .]]
[[- if ne $dir "."]]
        working-directory: [[scalar $dir]]
[[- end]][[end]][[end]]
[[template "steps.yml" .]]
[[- end]]
