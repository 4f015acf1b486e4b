# For a tag such as v0.2.0: builds the single file for each system, and drafts a release with the tarball and checksums.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    uses: ./.github/workflows/ci.yml

  build:
    # The file is a copy of the Node that builds it, so each is built on its own system.
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, file: tfpx-linux-x64 }
          - { runner: ubuntu-24.04-arm, file: tfpx-linux-arm64 }
          - { runner: macos-15, file: tfpx-macos-arm64 }
          - { runner: macos-15-intel, file: tfpx-macos-x64 }
          - { runner: windows-2022, file: tfpx-windows-x64.exe }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    env:
      FILE: ${{ matrix.file }}
    steps:
      # Otherwise the templates inside the file for Windows would have other line endings.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: npm ci
      - run: npm run build:binary
      - run: mv build/tfpx* "$FILE"
      - name: Try the file
        run: |
          test "v$("./$FILE" --version)" = "$GITHUB_REF_NAME"
          mkdir trial
          "./$FILE" init placement --chdir trial
          "./$FILE" check --offline --chdir trial/examples/tfpx-bpg
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.file }}
          path: ${{ matrix.file }}
          if-no-files-found: error

  release:
    needs: [check, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: actions/download-artifact@v4
        with:
          path: build
          merge-multiple: true
      - run: npm ci --ignore-scripts && npm pack --pack-destination build
      - run: sha256sum tfpx-* > SHA256SUMS
        working-directory: build
      - run: gh release create "$GITHUB_REF_NAME" build/* --draft --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
