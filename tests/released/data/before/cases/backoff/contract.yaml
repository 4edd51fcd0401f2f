failuremap: fairness
id: retry-backoff
title: Retries neither hammer the server nor wait past the cap
category: Retries
description: Here a position is a delay in seconds, and a transition is one more retry.
generator: retry_delay.py:next_delay
seed: 7
transitions: 60
params:
  base: 0.1
  cap: 30
  growth: 3
start: base
bounds: [base, cap]
draws: 1
rules:
  grows-gently:
    holds: next_y <= previous_y * growth + 1e-9
sweep:
  cap: [1, 300]
must_catch:
  jitter-after-cap: bad_delays.py:jitter_after_cap
  no-floor: bad_delays.py:no_floor
evidence: evidence
