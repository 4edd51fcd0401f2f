"""Shadow contracts: a second implementation of a move must agree with the canonical engine."""
