# A tag such as v1.2.3 publishes the image, and moves v1 to a commit whose action.yml pulls that image by digest.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]

permissions: {}

concurrency: release

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: .ci/run

  publish:
    needs: check
    runs-on: ubuntu-latest
    permissions:
      contents: write # move the major tag
      packages: write # push the image
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Build and push the image
        id: image
        env:
          TOKEN: ${{ github.token }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_REF_NAME"
          docker build --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --tag "$image" .
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$TOKEN"
          docker push "$image"
          echo "pinned=$(docker inspect --format '{{index .RepoDigests 0}}' "$image")" >> "$GITHUB_OUTPUT"
      - name: Check that anyone can pull it
        env:
          IMAGE: ${{ steps.image.outputs.pinned }}
        run: |
          docker logout ghcr.io
          docker manifest inspect "$IMAGE" > /dev/null
      - name: Move the major tag
        env:
          GH_TOKEN: ${{ github.token }}
          IMAGE: ${{ steps.image.outputs.pinned }}
        run: |
          gh auth setup-git
          scripts/pin-release "$GITHUB_REF_NAME" "$IMAGE"
