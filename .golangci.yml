version: "2"
run:
  allow-serial-runners: true
linters:
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    depguard:
      rules:
        inside-the-container:
          files: ["**/entrypoint/**", "**/internal/{contract,pipe,hostfilter,gateway,usertext}/**", "!$test"]
          list-mode: strict
          allow:
            - $gostd
            - golang.org/x/
            - github.com/hashicorp/yamux
            - github.com/modelcontextprotocol/go-sdk/mcp
            - github.com/glovebox/glovebox/entrypoint
            - github.com/glovebox/glovebox/internal/contract
            - github.com/glovebox/glovebox/internal/gateway
            - github.com/glovebox/glovebox/internal/hostfilter
            - github.com/glovebox/glovebox/internal/pipe
            - github.com/glovebox/glovebox/internal/usertext
        one-way:
          files: ["**/internal/**", "!**/internal/{action,terminal}/**", "!**/internal/bot/*.go", "!$test"]
          deny:
            - {pkg: github.com/glovebox/glovebox/internal/pipeline, desc: only a door calls the pipeline}
formatters:
  enable: [gofmt, goimports]
