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
      uses: ./.github/actions/visual-studio
    - if: runner.os == 'macOS'
      run: brew install ninja nasm pkgconf
      shell: bash
    # This must come after Visual Studio's step, which sets VCPKG_ROOT to its own copy of vcpkg.
    - run: |
        mkdir -p build/vcpkg-cache
        echo "VCPKG_ROOT=$GITHUB_WORKSPACE/build/vcpkg-tool" >> "$GITHUB_ENV"
        echo "VCPKG_DEFAULT_BINARY_CACHE=$GITHUB_WORKSPACE/build/vcpkg-cache" >> "$GITHUB_ENV"
        echo "RUNNER_IMAGE=$ImageOS-$ImageVersion" >> "$GITHUB_ENV"
      shell: bash
    # vcpkg rebuilds every library when the compiler changes, which happens with a new image.
    - uses: actions/cache@v5
      with:
        path: |
          build/vcpkg-cache
          build/vcpkg-downloads
        key: vcpkg-${{ github.job }}-${{ env.RUNNER_IMAGE }}-${{ runner.arch }}-${{ github.workflow }}-${{ hashFiles('vcpkg.json') }}
