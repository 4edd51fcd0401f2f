# For a corpus too large for one machine. Make `gate` a required check.
name: failuremap

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the gate reads the merge base
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install the project and pytest-failuremap
        run: pip install --requirement requirements-test.txt
      - name: Run this share of the contracts and of the gate
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
          SHARD: ${{ matrix.shard }}
          SHARDS: ${{ strategy.job-total }}
        run: >-
          pytest --failuremap cases/ --failuremap-gate="$BASE"
          --failuremap-shard="$SHARD/$SHARDS" --failuremap-report="shards/$SHARD.json"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shards/
          overwrite: true

  gate:
    needs: shard
    # GitHub counts a required job that was skipped as passed, so this one must always run.
    if: ${{ always() }}
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install the project and pytest-failuremap
        run: pip install --requirement requirements-test.txt
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          merge-multiple: true
          path: shards/
      - name: Merge the shards, and fail if one failed or is missing
        run: failuremap report shards/*.json --output=failuremap.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: failuremap
          path: failuremap.html
          overwrite: true
