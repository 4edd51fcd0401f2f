"""The gate: compares the working tree's contracts with those at a merge base. It names no kind."""
