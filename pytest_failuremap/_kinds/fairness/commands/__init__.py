"""The subcommands that work on fairness contracts."""
