# Runs the plan when someone with write permission comments `/test-plan` on a pull request.
name: Test plan on comment

on: # zizmor: ignore[dangerous-triggers] the commenter's permission is checked below, and the author's by the action
  issue_comment:
    types: [created]

permissions: {}

jobs:
  commenter:
    if: github.event.issue.pull_request && startsWith(github.event.comment.body, '/test-plan')
    runs-on: ubuntu-latest
    outputs:
      permission: ${{ steps.ask.outputs.permission }}
    steps:
      # `author_association` would not do: MEMBER is anyone in the organisation.
      - id: ask
        name: Ask for the commenter's permission
        env:
          TOKEN: ${{ github.token }}
          LOGIN: ${{ github.event.comment.user.login }}
        run: |
          answer=$(curl --fail --silent --show-error --globoff --header "Authorization: Bearer $TOKEN" \
            "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/collaborators/$LOGIN/permission")
          echo "permission=$(echo "$answer" | jq --raw-output .permission)" >> "$GITHUB_OUTPUT"

  test-plan:
    needs: commenter
    if: contains(fromJSON('["admin", "write"]'), needs.commenter.outputs.permission)
    runs-on: ubuntu-latest
    concurrency: test-plan-${{ github.event.issue.number }}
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
          pr-number: ${{ github.event.issue.number }}
          model-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: pr-test-results
          path: pr-test-results
          if-no-files-found: ignore
