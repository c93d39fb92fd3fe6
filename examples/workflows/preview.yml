# Tests a preview deployment as soon as its host reports it ready. No server is started, and fixes are only suggested.
#
# For a protected preview, in .github/pr-test-runner.yml:
#   server:
#     headers_env: {x-vercel-protection-bypass: PREVIEW_BYPASS}
name: Test plan on the preview

on: deployment_status

permissions: {}

jobs:
  test-plan:
    if: github.event.deployment_status.state == 'success' && github.event.deployment_status.environment_url
    runs-on: ubuntu-latest
    concurrency: test-plan-preview-${{ github.event.deployment.sha }}
    permissions:
      contents: read
      pull-requests: write # tick boxes and comment
      actions: read # these three are for items such as "CI passes"
      checks: read
      statuses: read
    steps:
      # A preview of an older commit proves nothing about the head.
      - id: pull
        name: Find the pull request whose head was deployed
        env:
          TOKEN: ${{ github.token }}
          SHA: ${{ github.event.deployment.sha }}
        run: |
          pulls=$(curl --fail --silent --show-error --header "Authorization: Bearer $TOKEN" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/commits/$SHA/pulls")
          number=$(echo "$pulls" | jq 'map(select(.state == "open" and .head.sha == env.SHA))[0].number // empty')
          echo "number=$number" >> "$GITHUB_OUTPUT"
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/pr-test-runner@v1
        if: steps.pull.outputs.number
        env:
          PREVIEW_BYPASS: ${{ secrets.PREVIEW_BYPASS }}
        with:
          pr-number: ${{ steps.pull.outputs.number }}
          base-url: ${{ github.event.deployment_status.environment_url }}
          model-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
