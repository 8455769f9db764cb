version: "2"
run:
  allow-serial-runners: true
linters:
  enable: [bodyclose, depguard, errorlint, forbidigo, misspell, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
    rules:
      # These may read a key: the code that signs requests with it, and the code that masks it.
      - linters: [forbidigo]
        path: ^internal/(gateway|github|git|redact)/|^internal/publish/(remote|signed)\.go$|_test\.go$
  settings:
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^secret\.Key\.Reveal$', msg: 'pass the Key on; only code that signs a request or masks a key may read it'}
    depguard:
      rules:
        inside-the-container:
          files: ["**/entrypoint/**", "**/internal/{contract,pipe,hostfilter,gateway,usertext,wire}/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/
            - github.com/cenkalti/backoff/v5
            - github.com/creack/pty
            - github.com/hashicorp/yamux
            - github.com/modelcontextprotocol/go-sdk/mcp
            - github.com/prometheus/procfs
            - github.com/glovebox/glovebox/entrypoint
            - github.com/glovebox/glovebox/internal/wire/contract
            - github.com/glovebox/glovebox/internal/gateway
            - github.com/glovebox/glovebox/internal/wire/hostfilter
            - github.com/glovebox/glovebox/internal/wire/pipe
            - github.com/glovebox/glovebox/internal/wire/usertext
            - github.com/glovebox/glovebox/internal/wire
        outside-the-container:
          files: ["**/cmd/**", "**/internal/**", "!**/internal/repo/changes/*_test.go"]
          deny:
            - {pkg: github.com/glovebox/glovebox/entrypoint, desc: what both sides need belongs in internal/wire}
        one-way:
          files: ["**/internal/**", "!**/internal/{action,terminal}/**", "!**/internal/bot/*.go", "!$test"]
          deny:
            - {pkg: github.com/glovebox/glovebox/internal/pipeline, desc: only a door calls the pipeline}
formatters:
  enable: [gofmt, goimports]
