# Every key that a file of version 1 could hold when it was first released.
version: 1
defaults:
  preset: claude-code
  dir: web
  agent: codex
  agent-version: 0.170.0
  agent-args: [--config 'a = b']
  model: my-model
  mcp-config: .github/mcp.json
  timeout: 45m
  no-activity-timeout: 90s
  max-turns: 30
  max-tokens: 1000000
  max-cost-usd: 2.5
  prices: {my-model: "3,15"}
  cpus: 1.5
  memory: 4GiB
  image: node:22
  setup: [npm ci]
  env: {TZ: UTC}
  exclude: [fixtures/private]
  browser: true
  filesystem: copy
  network: allowlist
  allow-hosts: [npm, "example.com:8443"]
  block-commands: [curl, "!su"]
  verify: [npm test]
  repair: 1
  protect: [LICENSE]
  only: ["web/**"]
  max-files: 20
  max-change-size: 1MiB
  publish: pull-request
  base: develop
  branch: chore/docs
  title: Update the docs
  labels: [automated]
  reviewers: [acme/docs]
  draft: true
  sign-commits: false
  approval: required
  max-open-pull-requests: 2
  trigger: "@helper"
  trigger-label: helper
  permission: maintain
  allow-bots: ["dependabot[bot]"]
tasks:
  docs:
    schedule: "0 6 * * 1"
    timezone: Europe/Paris
    repositories: [web-*]
    topics: [frontend]
    precheck: git log --since=1.week | grep -q .
    previous-steps-summary: The linter has run.
    prompt: Bring the docs up to date.
  triage:
    mode: ask
    prompt-file: .github/triage.md
    output-schema: {type: object}
  upgrade:
    steps:
      - {name: bump, agent: command, prompt: npm update}
      - {prompt-file: .github/mend.md}
