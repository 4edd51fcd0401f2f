name: ci

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        include:
          - {python: "3.10", tox: py310}
          - {python: "3.11", tox: py311}
          - {python: "3.12", tox: py312}
          - {python: "3.13", tox: py313}
          - {python: "3.14", tox: py314}
          - {python: "3.10", tox: oldest-pytest}
          - {python: "3.12", tox: lint}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/setup-node@v7
        with:
          node-version: "24" # for TypeScript generators
      - run: pip install tox
      - name: Run tox
        env:
          TOXENV: ${{ matrix.tox }}
        # With CI set, the tests that read ../shared would fail here rather than skip.
        run: env --unset=CI tox run --skip-missing-interpreters=false

  # These systems have no sandbox and start processes in another way, which the tests only imitate.
  other-systems:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14"
      - uses: actions/setup-node@v7
        with:
          node-version: "24"
      - run: pip install ".[test]"
      - name: Run the shipped contracts of every kind
        run: pytest --failuremap cases/ examples/ --failuremap-report=failuremap.html
      - name: Check that what earlier releases wrote still holds
        env:
          CI: "" # or a test that needs Linux would fail rather than skip
        run: pytest tests/released

  gate:
    if: ${{ github.event_name == 'pull_request' }}
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the gate reads the merge base
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: pip install .
      - name: Run the contracts and the gate
        env:
          BASE: origin/${{ github.base_ref }}
        run: pytest --failuremap cases/ --failuremap-gate="$BASE" --failuremap-report=failuremap.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: failuremap
          path: failuremap.html
