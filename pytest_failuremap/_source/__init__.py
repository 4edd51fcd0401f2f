"""Reads, compares and imports Python source."""
