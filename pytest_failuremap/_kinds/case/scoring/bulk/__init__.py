"""Streams many samples through a pool of workers, into a results file and a summary."""
