version: "2"

run:
  timeout: 15m
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]

linters:
  default: standard
  enable: [bodyclose, errorlint, gochecknoglobals, lll, misspell, unconvert]

  exclusions:
    rules:
      - linters: [errcheck]
        source: '^\s*defer .*\.Close\(\)$'

  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    lll:
      # Aim for 120. The rest is room for a message or a row of a table that is clearer whole.
      line-length: 140
