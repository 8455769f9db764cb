name: Glovebox docs

on:
  schedule:
    - cron: "0 6 * * 1"
  workflow_dispatch:

permissions: {}

concurrency:
  group: glovebox-docs

jobs:
  docs:
    runs-on: ubuntu-latest
    timeout-minutes: 75 # longer than Glovebox's own timeout, so that it can report
    permissions:
      contents: write # to push
      pull-requests: write # to open the pull request
      issues: write # to pause the task, with an issue, if it keeps failing
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0 # the agent sees as much history as is checked out

      - id: glovebox
        uses: glovebox/glovebox@main
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          task: docs # from .github/glovebox.yml

      # The runner's disk goes with the job, and so would a change that was not published.
      - name: Keep the patch
        if: always() && steps.glovebox.outputs.patch-file != ''
        uses: actions/upload-artifact@v4
        with:
          name: glovebox-patch
          path: ${{ steps.glovebox.outputs.patch-file }}
