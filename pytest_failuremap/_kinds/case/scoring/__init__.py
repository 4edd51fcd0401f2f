"""Scores many samples (a model's attempts at a repair) against cases, for `failuremap score`.

Judging is *sealed*: a sample runs in a process that never held the checks or the expected values.
`bulk/` streams the samples, `judge/` decides what to run, and `child/` runs it in the sandbox.

Words that these modules share:

    checks process   the sandboxed job that holds the checks, and calls each sample's process
    the seal         the separation of those two processes
    to travel        to be copied from one of them to the other, as arguments and results are
    known repair     a case's repair that is marked as right, or a benchmark's canonical solution
    own code         a case's `broken`, `attempt` and known repair, as against the samples
    preamble         the user's code, from `--preamble`, which runs before each sample
    prelude          the part of the case that runs before each sample, such as its imports
    entry            the name of the function that a sample must define, such as `solve`
    head             the `def` line or prompt under which a sample that is only a body is put

A `ScoringTask` is any case, made ready for scoring. In prose, "a task" is mostly a benchmark's.
"""
