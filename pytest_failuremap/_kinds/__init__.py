"""The built-in kinds of contract. None imports another."""
