name: Glovebox commands

on:
  issue_comment:
    types: [created]
  pull_request_review_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  issues:
    types: [opened, labeled]

permissions: {}

# Add no concurrency group: "/agent cancel" would wait for the run that it is meant to stop.
jobs:
  glovebox:
    # This only saves starting a runner. Glovebox checks the command, and who gave it.
    if: >-
      (github.event.action == 'labeled' && github.event.label.name == 'agent') ||
      (github.event.action == 'opened' && contains(github.event.issue.body, '/agent')) ||
      contains(github.event.comment.body || github.event.review.body, '/agent')
    runs-on: ubuntu-latest
    timeout-minutes: 75 # longer than Glovebox's own timeout, so that it can report
    permissions:
      contents: write # to push
      pull-requests: write # to open, review and answer on pull requests
      issues: write # to answer on issues
      actions: write # for "/agent cancel"; read is enough for "/agent fix-ci"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - id: glovebox
        uses: glovebox/glovebox@main
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}

      # The runner's disk goes with the job, and so would a change that was not published.
      - name: Keep the patch
        if: always() && steps.glovebox.outputs.patch-file != ''
        uses: actions/upload-artifact@v4
        with:
          name: glovebox-patch
          path: ${{ steps.glovebox.outputs.patch-file }}
