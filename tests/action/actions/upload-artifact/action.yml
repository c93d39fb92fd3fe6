name: Upload artifact
description: Copies a folder, without its hidden files, to the store that the test mounted.
inputs:
  name:
    description: The artifact's name.
  path:
    description: The folder.
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FOLDER: ${{ inputs.path }}
      run: |
        [ -d "$FOLDER" ] || exit 0
        # act leaves `strategy.job-index` empty, which would give all legs one name.
        [[ $NAME != *- ]] || NAME+=$SRANDOM
        mkdir "/artifacts/$NAME"
        tar -C "$FOLDER" --dereference --exclude '*/.[!.]*' -c . | tar -C "/artifacts/$NAME" -x
