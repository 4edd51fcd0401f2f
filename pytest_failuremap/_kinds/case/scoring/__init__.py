"""Scores many samples (a model's attempts at a repair) against cases, for `failuremap score`.

Judging is *sealed*: a sample runs in a process that never held the checks or the expected values.
`bulk/` streams the samples, `judge/` decides what to run, and `child/` runs it in the sandbox.
"""
