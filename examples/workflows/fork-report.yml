# Second of a pair. Publishes what fork-run.yml uploaded. It must never check out or run the fork's code.
name: Fork test plan report

on: # zizmor: ignore[dangerous-triggers] the artifact is read as untrusted data, and nothing in it is run
  workflow_run:
    workflows: [Fork test plan]
    types: [completed]

permissions: {}

jobs:
  report:
    if: contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion)
    runs-on: ubuntu-latest
    permissions:
      actions: read # download the other run's artifact
      pull-requests: write # tick boxes and comment
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: pr-test-results # unlike `name`, no error when there was nothing to run
          merge-multiple: true
          path: fork-results
          run-id: ${{ github.event.workflow_run.id }}
          github-token: ${{ github.token }}
      - uses: org/pr-test-runner@v1
        if: hashFiles('fork-results/results.json') != ''
        with:
          mode: report
          results: fork-results
