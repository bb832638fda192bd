name: Test and build

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test-and-build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - os: ubuntu-22.04 # the application runs on the Linux that built it, and on later ones
            programs: .venv/bin
          - os: windows-2025
            programs: .venv/Scripts
          - os: macos-15
            programs: .venv/bin
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    env:
      PROGRAMS: ${{ matrix.programs }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Lint and test
        if: runner.os == 'Linux'
        run: .ci/run
      - name: Test
        if: runner.os != 'Linux'
        run: |
          python installer/run.py --test
          "$PROGRAMS/python" -m installer.check_install

      - name: Install NSIS
        if: runner.os == 'Windows'
        run: |
          choco install nsis --yes --no-progress
          echo 'C:\Program Files (x86)\NSIS' >>"$GITHUB_PATH"
      - name: Build the application, and fold the example with it
        run: '"$PROGRAMS/python" -m installer.build'

      - uses: actions/upload-artifact@v4
        with:
          name: ContactScope-${{ runner.os }}
          path: dist/ContactScope-*
          if-no-files-found: error
