# Runs the test plan of every pull request, and again when its description is edited.
name: Test plan

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]
  merge_group: # passes at once, so that a required check does not block a merge queue

permissions: {}

jobs:
  test-plan:
    runs-on: ubuntu-latest
    concurrency:
      group: test-plan-${{ github.event.pull_request.number || github.ref }}
      cancel-in-progress: true
    permissions:
      contents: write # push fixes
      pull-requests: write # tick boxes and comment
      actions: read # these three are for items such as "CI passes"
      checks: read
      statuses: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/cache@v6
        with:
          path: .pr-test-runner-cache
          key: test-plan-${{ github.event.pull_request.number }}-${{ github.run_id }}
          restore-keys: test-plan-${{ github.event.pull_request.number }}-
      - uses: org/pr-test-runner@v1
        with:
          # trusted-authors: claude[bot], Copilot # the coding agents whose pull requests may run
          recheck: all
          cache-dir: .pr-test-runner-cache
          model-api-key: ${{ secrets.ANTHROPIC_API_KEY }} # optional
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
