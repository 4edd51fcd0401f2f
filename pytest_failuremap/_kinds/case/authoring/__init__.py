"""Writing, converting and strengthening cases."""
