"""Reads and edits `failuremap.yaml`, which holds marks, repairs and waivers."""
