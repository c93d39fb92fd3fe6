# Pushes fixes as a GitHub App, so that CI runs on them without waiting for a maintainer's approval.
name: Test plan

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]

permissions: {}

jobs:
  test-plan:
    # A fork gets no secrets. And an App's own ticks fire `edited`, which should start nothing.
    if: >-
      github.event.pull_request.head.repo.full_name == github.repository
      && !(github.event.action == 'edited' && github.event.sender.type == 'Bot')
    runs-on: ubuntu-latest
    # Without cancel-in-progress: the run that a pushed fix starts would cancel the one that is about to report it.
    concurrency: test-plan-${{ github.event.pull_request.number }}
    permissions:
      contents: read
    steps:
      - id: app
        uses: actions/create-github-app-token@v3
        with:
          app-id: ${{ vars.TEST_PLAN_APP_CLIENT_ID }}
          private-key: ${{ secrets.TEST_PLAN_APP_PRIVATE_KEY }}
          permission-contents: write
          permission-pull-requests: write
          permission-actions: read
          permission-checks: read
          permission-statuses: read
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/pr-test-runner@v1
        with:
          github-token: ${{ steps.app.outputs.token }}
          model-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
