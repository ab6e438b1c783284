name: Keep the test model
description: Caches the model that the tests download, because GitHub's runners share the hub's quota.
runs:
  using: composite
  steps:
    - uses: actions/cache@v5
      with:
        path: ~/.cache/huggingface/hub
        key: whisper-tiny-${{ runner.os }}-${{ job.container.id && 'container' || 'host' }}
