# Runs each scenario file in a job of its own, and posts one comment for all of them.
name: Scenarios

on: pull_request

permissions: {}

concurrency:
  group: scenarios-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  list:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    outputs:
      matrix: ${{ steps.list.outputs.matrix }}
      count: ${{ steps.list.outputs.count }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: list
        uses: org/pr-test-runner@v1
        with:
          mode: list
          scenario: scenarios

  run:
    needs: list
    if: needs.list.outputs.count != '0'
    runs-on: ubuntu-latest
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix: ${{ fromJSON(needs.list.outputs.matrix) }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/pr-test-runner@v1
        with:
          scenario: ${{ matrix.file }}
          out: scenario-results
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: scenario-${{ strategy.job-index }}
          path: scenario-results
          overwrite: true # when a leg is run again

  report:
    needs: [list, run]
    if: ${{ !cancelled() && needs.list.result == 'success' && needs.list.outputs.count != '0' }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write # comment
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: scenario-*
          path: legs
      - uses: org/pr-test-runner@v1
        with:
          mode: report
          results: legs
          expect: ${{ needs.list.outputs.matrix }}
