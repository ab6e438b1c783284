name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The test workflow also builds the Android release archive.
  tests:
    uses: ./.github/workflows/tests.yml

  visual-c-runtime:
    runs-on: windows-2025
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/visual-studio
      - run: mkdir runtime && cp "$(cygpath "$VCToolsRedistDir")"/x64/Microsoft.VC*.CRT/*.dll runtime
      - uses: actions/upload-artifact@v6
        with: { name: visual-c-runtime, path: runtime }

  debian:
    needs: visual-c-runtime
    strategy:
      matrix:
        targets: [linux wheel sources, linux-arm64 wheel-arm64, windows]
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes git ca-certificates
      - uses: actions/checkout@v5
      - uses: ./.github/actions/debian
      - uses: actions/download-artifact@v7
        with: { name: visual-c-runtime, path: build/redistributable }
      - run: VISUAL_C_RUNTIME=build/redistributable scripts/package ${{ matrix.targets }}
      - uses: actions/upload-artifact@v6
        with: { name: 'dist ${{ matrix.targets }}', path: dist }

  # The headers are the same for every system, and conda-forge has no package of them for Windows on Arm.
  onnxruntime-headers:
    runs-on: ubuntu-24.04
    container: debian:12
    steps:
      - run: apt-get update && apt-get install --yes git ca-certificates
      - uses: actions/checkout@v5
      - uses: ./.github/actions/debian
      - run: scripts/package onnxruntime-headers
      - uses: actions/upload-artifact@v6
        with: { name: onnxruntime-headers, path: build/packages/onnxruntime-headers }

  vcpkg:
    needs: onnxruntime-headers
    strategy:
      matrix:
        include:
          - { runner: windows-11-arm, target: windows-arm64 }
          - { runner: windows-2025, target: wheel-vcpkg }
          - { runner: macos-15, target: macos wheel-vcpkg }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/vcpkg
      - if: runner.os == 'Windows'
        uses: actions/download-artifact@v7
        with: { name: onnxruntime-headers, path: build/onnxruntime-headers }
      - uses: actions/setup-python@v6
        with: { python-version: '3.12' }
      - run: scripts/package ${{ matrix.target }}
      - uses: actions/upload-artifact@v6
        with: { name: 'dist ${{ matrix.target }}', path: dist }

  publish:
    needs: [tests, debian, vcpkg]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v7
        with: { pattern: 'dist *', path: dist, merge-multiple: true }
      - name: Check that the tag matches the program's version
        run: test -f "dist/fluister-${GITHUB_REF_NAME#v}-sources.zip"
      - run: scripts/package checksums
      - run: gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
