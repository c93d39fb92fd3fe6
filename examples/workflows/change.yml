# Runs the tests of an OpenSpec change, and records the results in the pull request that carries it.
name: Change tests

on:
  workflow_dispatch:
    inputs:
      change:
        description: The change's folder under openspec/changes
        required: true
      pr-number:
        description: The pull request's number
        required: true

permissions: {}

jobs:
  change:
    runs-on: ubuntu-latest
    concurrency: change-${{ inputs.pr-number }}
    permissions:
      contents: write # push the updated task files
      pull-requests: write # comment
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/pr-test-runner@v1
        with:
          change: ${{ inputs.change }}
          pr-number: ${{ inputs.pr-number }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
