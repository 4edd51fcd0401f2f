failuremap: fairness
id: obstacle-fairness
title: Gaps stay within a player's reach
category: Games
description: >-
  The seed, arena, scale, gap, start, draw count and thresholds are those of WebTug's fairness
  evidence note. The generator, the bounds, the maximum step and the player are this project's
  own, since the note does not give them.
generator: obstacle_path.py:next_center
seed: 20260726
transitions: 20000
params:
  height: 700
  scale: clamp(height / 680, 0.8, 1.08)
  gap: 174 * scale
  low: gap / 2 + 40
  high: height - low
  step: 150 * scale
start: height * 0.48
bounds: [low, high]
max_step: step
draws: 2
large_move: 0.65
continuation: {after: 0.78, limit: 0.55}
tolerance: 1e-9
rules:
  leaves-the-top: {when: previous_y <= low + 1, holds: delta_y >= 0}
  leaves-the-bottom: {when: previous_y >= high - 1, holds: delta_y <= 0}
player:
  start: craft.py:start
  step: craft.py:step
  cleared: craft.py:cleared
  inputs: [coast, thrust]
  obstacles: 200
sweep:
  height: [480, 1080]
  seed: [1, 2]
must_catch:
  no-guard: unfair.py:no_guard
  fixed-step: unfair.py:fixed_step
  rounded-up: unfair.py:rounded_up
  extra-draw: unfair.py:extra_draw
  staircase: unfair.py:staircase
evidence: evidence/
