failuremap: fairness
id: bag
title: Every piece is as likely at every place in the bag
category: Games
sequence: bag.py:pieces
transitions: 2100
rules:
  whole-bags: {chunk: 7, holds: distinct(kind) == 7}
  drought: {window: 13, holds: count(kind == "I") >= 1}
  unbiased: {uniform: kind, by: index % 7}
sweep:
  seed: [1, 2]
must_catch:
  biased: bag.py:biased
