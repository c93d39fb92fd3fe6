# Runs the command on the job's own machine, where Docker and the toolchains of setup-* steps can be used.
# The code under test then shares a user with the runner (see docs/security.md), so this job cannot push.
#
# .github/pr-test-runner.yml:
#   server:
#     command: docker compose up --build --wait
#     stop: docker compose down --volumes
#     port: 8080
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
      contents: read
      pull-requests: write # tick boxes and comment
      actions: read # these three are for items such as "CI passes"
      checks: read
      statuses: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: pipx install git+https://github.com/org/pr-test-runner@v1
      - run: pr-test-runner run --fix suggest
        env:
          GITHUB_TOKEN: ${{ github.token }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
