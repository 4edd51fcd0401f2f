"""Finds written checks that judge nothing: they never run, or their result is thrown away."""
