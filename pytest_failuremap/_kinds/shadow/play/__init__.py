"""Plays moves on both sides, compares them, and keeps what the checks need."""
