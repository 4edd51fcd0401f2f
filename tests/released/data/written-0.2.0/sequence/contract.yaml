failuremap: fairness
id: bag
sequence: bag.py:pieces
transitions: 70
rules:
  whole-bags: {chunk: 7, holds: distinct(kind) == 7}
sweep: {seed: [1, 2]}
evidence: evidence/
