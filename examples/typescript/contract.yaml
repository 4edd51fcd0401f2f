failuremap: fairness
id: obstacle-fairness-typescript
title: Gaps stay within a player's reach, in TypeScript
category: Games
description: The fixture of cases/obstacle-fairness, run by Node 22.18 or newer.
generator: obstacle-path.ts:nextCenter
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
sweep:
  height: [480, 1080]
must_catch:
  no-guard: unfair.ts:noGuard
