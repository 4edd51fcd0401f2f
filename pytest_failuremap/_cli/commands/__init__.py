"""The subcommands that serve every kind, a module each. A kind's own live with the kind."""
