"""The subcommands that work on cases."""
