# Runs the open items again when CI has ended, so that "CI passes" is decided however long CI takes.
name: Test plan after CI

on: # zizmor: ignore[dangerous-triggers] forks are left out below, and the action checks the author's permission
  workflow_run:
    workflows: [CI] # the `name` of your CI workflow
    types: [completed]

permissions: {}

jobs:
  test-plan:
    if: >-
      github.event.workflow_run.head_repository.full_name == github.repository
      && github.event.workflow_run.pull_requests[0].number
    runs-on: ubuntu-latest
    concurrency: test-plan-${{ github.event.workflow_run.pull_requests[0].number }}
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
      - uses: org/pr-test-runner@v1
        with:
          pr-number: ${{ github.event.workflow_run.pull_requests[0].number }}
          model-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
