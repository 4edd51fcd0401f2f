"""Scoring samples in bulk, sealed."""
