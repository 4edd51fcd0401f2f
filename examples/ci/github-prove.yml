# Copy to .github/workflows/prove.yml. A pull request labelled `bug` or `fix` then needs a test
# that fails without its fix. On any other the job is skipped, which a required check allows.
name: prove

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  # A merge queue waits for every required check. It has no labels, so there the job is skipped.
  merge_group:

permissions:
  contents: read

jobs:
  prove:
    if: >-
      contains(github.event.pull_request.labels.*.name, 'bug') ||
      contains(github.event.pull_request.labels.*.name, 'fix')
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # prove reads the merge base
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install the project, as editable, and pytest-failuremap
        run: pip install --editable . --requirement requirements-test.txt
      - name: Show that a test fails without the fix
        env:
          BASE: origin/${{ github.base_ref }}
        run: failuremap prove --base="$BASE"
