name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  linux:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      # The sanitizer tests turn off address randomization, which Docker's default seccomp profile forbids.
      options: --init --security-opt seccomp=unconfined
    steps:
      - run: apt-get update && apt-get install --yes git ca-certificates
      - uses: actions/checkout@v5
      - uses: ./.github/actions/debian
      - uses: ./.github/actions/models
      - run: .ci/run

  linux-arm64:
    runs-on: ubuntu-24.04-arm
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/models
      - run: scripts/test

  vcpkg:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: windows-2025, preset: msvc }
          - { runner: windows-2025, preset: clang-cl }
          - { runner: macos-15, preset: macos }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/vcpkg
      - uses: ./.github/actions/models
      - run: if [[ $RUNNER_OS == Windows ]]; then choco install ffmpeg --yes --no-progress; else brew install ffmpeg; fi
        shell: bash
      - run: scripts/test-with-vcpkg ${{ matrix.preset }}

  android:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      volumes: ['/usr/local/lib/android/sdk/ndk:/ndks:ro']
    steps:
      - run: apt-get update && apt-get install --yes git ca-certificates
      - uses: actions/checkout@v5
      - uses: ./.github/actions/debian
      - run: ANDROID_NDK_ROOT=$(printf '%s\n' /ndks/* | sort -V | tail -n 1) scripts/package android
      - uses: actions/upload-artifact@v6
        with: { name: dist android, path: dist }
