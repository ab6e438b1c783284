name: Prepare vcpkg
description: Clones vcpkg with its full history, which the baseline in vcpkg.json needs, and sets up the build tools.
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
    # This must come after msvc-dev-cmd, which sets VCPKG_ROOT to Visual Studio's own copy of vcpkg.
    - run: echo "VCPKG_ROOT=$GITHUB_WORKSPACE/build/vcpkg-tool" >> "$GITHUB_ENV"
      shell: bash
