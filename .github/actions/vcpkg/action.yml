name: Prepare vcpkg
description: vcpkg with its history, which holds the baseline of vcpkg.json, and on Windows a Native Tools prompt.
runs:
  using: composite
  steps:
    - uses: actions/checkout@v5
      with:
        repository: microsoft/vcpkg
        path: build/vcpkg-tool
        fetch-depth: 0
    - if: runner.os == 'Windows'
      uses: ilammy/msvc-dev-cmd@v1
      with:
        arch: ${{ runner.arch }}
    - if: runner.os == 'macOS'
      run: brew install ninja nasm pkgconf
      shell: bash
    # After the prompt, which names Visual Studio's own.
    - run: echo "VCPKG_ROOT=$GITHUB_WORKSPACE/build/vcpkg-tool" >> "$GITHUB_ENV"
      shell: bash
