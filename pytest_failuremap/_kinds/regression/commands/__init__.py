"""The subcommands of the regression kind."""
