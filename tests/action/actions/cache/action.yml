name: Cache
description: A cache that is always cold.
runs:
  using: composite
  steps:
    - shell: bash
      run: "true"
