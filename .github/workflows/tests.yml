# This has not yet run on GitHub. docs/systems.md says what has been run, and where.
name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.14"]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install
        run: python -m pip install --constraint constraints.txt --editable '.[dev]'
      - name: Use each part once
        run: python -m pytest --slow tests/systems/test_first_day.py
      - name: Run the quick tests
        # They use POSIX shells, signals and file modes. On macOS some also expect Linux's.
        if: runner.os != 'Windows'
        continue-on-error: ${{ runner.os == 'macOS' }}
        # With CI set, a test fails when a program such as MinIO is missing. .ci/run installs those.
        run: env -u CI python -m pytest -n auto

  lint:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install --constraint constraints.txt --editable '.[dev]'
      - run: ruff check . && ruff format --check . && lint-imports && mypy
      - run: scripts/other_systems.sh mypy
