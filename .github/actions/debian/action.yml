name: Prepare Debian
description: Sets up git and micromamba in a debian:12 container. The scripts install everything else themselves.
runs:
  using: composite
  steps:
    - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      shell: bash
    - uses: mamba-org/setup-micromamba@v3
      with:
        micromamba-binary-path: /usr/local/bin/micromamba
        init-shell: none
