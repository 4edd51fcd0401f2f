"""One module for each subcommand. They parse arguments and print; the logic lives below."""
