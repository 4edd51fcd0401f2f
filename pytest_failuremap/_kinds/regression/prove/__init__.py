"""Proves a fix: takes it out, and sees which of the tests that came with it then fail.

Start reading at `proving.py`. These words are used throughout, beside those of `run/__init__.py`:

piece      the smallest change that can be undone: one definition, imported name or file
part       the pieces of the fix for one definition or file, spelt `shop/cart.py:Cart.add`
run        of statements: adjacent changed statements within a part. Not a run of the tests
noticed    a test fails when that part or run alone is taken out
obstacle   the reason why a part cannot be taken out
earlier    of a fix: it is a past commit's, and not the working tree's own change
fresh      of an earlier fix: as it was at its own commit
"""
