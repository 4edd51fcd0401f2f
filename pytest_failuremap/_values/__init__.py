"""Reduces values to plain data, carries them between processes, and shows them."""
