# Gives the app a database. The action joins the job's network, so the host is `postgres`, not `localhost`.
name: Test plan

on:
  pull_request:
    types: [opened, synchronize, reopened, edited]

permissions: {}

jobs:
  test-plan:
    runs-on: ubuntu-latest
    concurrency:
      group: test-plan-${{ github.event.pull_request.number }}
      cancel-in-progress: true
    permissions:
      contents: write # push fixes
      pull-requests: write # tick boxes and comment
      actions: read # these three are for items such as "CI passes"
      checks: read
      statuses: read
    services:
      postgres:
        image: postgres:17
        env:
          POSTGRES_DB: app
          POSTGRES_HOST_AUTH_METHOD: trust
        options: --health-cmd "pg_isready --host localhost" --health-interval 2s --health-retries 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/pr-test-runner@v1
        env:
          DATABASE_URL: postgres://postgres@postgres:5432/app
        with:
          model-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
