- id: failuremap
  name: failuremap gate
  description: Run the contracts, and fail if one is weaker than at the merge base.
  # The contracts import the project's own code, so this needs the project's own environment.
  language: system
  entry: pytest --failuremap --quiet
  args: [cases/, --failuremap-gate=origin/main]
  # Any file can break a repair, and a deleted contract is in no list of files.
  always_run: true
  pass_filenames: false
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
