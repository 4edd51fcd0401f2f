# Copy to .github/workflows/failuremap.yml, and make `gate` a required check.
name: failuremap

on:
  pull_request:
  merge_group:

permissions:
  contents: read

jobs:
  gate:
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
      - name: Install the project and pytest-failuremap
        run: pip install --requirement requirements-test.txt
      - name: Run the contracts and the gate
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}
        run: pytest --failuremap cases/ --failuremap-gate="$BASE" --failuremap-report=failuremap.html
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: failuremap
          path: failuremap.html
