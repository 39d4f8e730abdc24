version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - lll
    - misspell
    - nilerr
    - revive
    - unconvert
  settings:
    errcheck:
      # Text for people goes to streams whose failure has nobody left to tell.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
  exclusions:
    presets: [std-error-handling]
    rules:
      # A row of a test's table reads best on one line.
      - path: _test\.go
        linters: [lll]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
