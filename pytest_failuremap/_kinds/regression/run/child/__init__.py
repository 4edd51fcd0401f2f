"""The process that outlives a killed parent just long enough to end the child pytest."""
