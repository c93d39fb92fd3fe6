name: Download artifact
description: Copies artifacts from the store that the test mounted.
inputs:
  pattern:
    description: Which artifacts.
  path:
    description: The folder that receives them.
  merge-multiple:
    description: Whether they share that folder, or each gets its own inside it.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        PATTERN: ${{ inputs.pattern }}
        FOLDER: ${{ inputs.path }}
        MERGE: ${{ inputs.merge-multiple }}
      run: |
        shopt -s nullglob
        for artifact in /artifacts/$PATTERN; do
          mkdir -p "$FOLDER"
          cp -R "$artifact${MERGE:+/.}" "$FOLDER"
        done
