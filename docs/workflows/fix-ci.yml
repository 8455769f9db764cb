name: Glovebox fix CI

on:
  workflow_run:
    workflows: [CI] # the name of your workflow
    types: [completed]

permissions: {}

concurrency:
  group: glovebox-fix-ci-${{ github.event.workflow_run.head_branch }}

jobs:
  fix:
    # Only for a pull request from a branch of this repository.
    if: >-
      github.event.workflow_run.conclusion == 'failure' &&
      github.event.workflow_run.head_repository.full_name == github.repository &&
      github.event.workflow_run.pull_requests[0]
    runs-on: ubuntu-latest
    timeout-minutes: 75 # longer than Glovebox's own timeout, so that it can report
    permissions:
      actions: read # for the logs
      contents: write # to push
      issues: read # for the issues that the pull request links to
      pull-requests: write # to comment
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: glovebox
        uses: glovebox/glovebox@main
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
          prompt: >-
            Fix what made CI fail. Do not weaken or skip a test.
            If the failure is not this pull request's doing, say so and change nothing.
          max-cost-usd: 5

      # The runner's disk goes with the job, and so would a change that was not published.
      - name: Keep the patch
        if: always() && steps.glovebox.outputs.patch-file != ''
        uses: actions/upload-artifact@v4
        with:
          name: glovebox-patch
          path: ${{ steps.glovebox.outputs.patch-file }}
