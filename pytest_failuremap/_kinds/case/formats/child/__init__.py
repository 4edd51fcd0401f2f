"""What a child process needs to know of a format."""
