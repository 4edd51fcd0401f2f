"""What runs inside the child pytest, and in each Python that its tests start.

The project under test may be pytest-failuremap itself, so this folder is copied and imported under
another name. Its modules import only each other, pytest and the standard library.
"""
