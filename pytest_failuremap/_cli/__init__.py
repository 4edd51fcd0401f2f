"""The `failuremap` command."""
