name: Checkout
description: Leaves what actions/checkout does, a shallow checkout of the event's ref.
inputs:
  persist-credentials:
    description: Ignored. test_isolation.py covers stored credentials.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        TOKEN: ${{ github.token }}
      run: |
        git init --quiet
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        header="Authorization: basic $(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap 0)"
        git -c "http.extraHeader=$header" fetch --quiet --depth 1 origin "$GITHUB_REF"
        git checkout --quiet --detach FETCH_HEAD
