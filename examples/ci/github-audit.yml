# Copy to .github/workflows/audit.yml. Once a week, it lists the past bugs that could come back
# with no test failing. The list is in the run's summary, and the page is its artifact.
name: audit

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # the audit reads the history
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install the project, as editable, and pytest-failuremap
        run: pip install --editable . --requirement requirements-test.txt
      - name: Audit the past fixes
        # Exit code 1 means that some are unguarded, which is news and no fault of the job.
        run: failuremap audit --output=audit.html || test $? = 1
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: audit
          path: audit.html
