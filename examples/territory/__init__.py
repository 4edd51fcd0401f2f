"""A small territory game with two implementations of its moves, which must agree."""
