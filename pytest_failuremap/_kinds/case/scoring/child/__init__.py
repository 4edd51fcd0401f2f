"""Sealed judging: the checks in one process, and the repair in another that never held them."""
