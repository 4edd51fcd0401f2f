"""Decides whether a case can judge samples, and has isolated processes judge them."""
