"""The subcommands that work on shadow contracts."""
