# Runs one pull request's plan on request: from the Actions tab, or `gh workflow run dispatch.yml -f pr-number=12`.
name: Test plan on request

on:
  workflow_dispatch:
    inputs:
      pr-number:
        description: The pull request's number
        required: true
      approve:
        description: For an outsider's plan that you have read, the digest that the refusal printed

permissions: {}

jobs:
  test-plan:
    runs-on: ubuntu-latest
    concurrency: test-plan-${{ inputs.pr-number }}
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
          pr-number: ${{ inputs.pr-number }}
          approve: ${{ inputs.approve }}
          model-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
