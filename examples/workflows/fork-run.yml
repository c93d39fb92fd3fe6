# First of a pair. Runs a fork's plan with a read-only token and no secrets, and uploads the results.
name: Fork test plan

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]

permissions: {}

jobs:
  test-plan:
    if: github.event.pull_request.head.repo.full_name != github.repository
    runs-on: ubuntu-latest
    concurrency:
      group: test-plan-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: read
      pull-requests: read
      actions: read # these three are for items such as "CI passes"
      checks: read
      statuses: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/pr-test-runner@v1
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
