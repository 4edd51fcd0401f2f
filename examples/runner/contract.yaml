failuremap: fairness
id: runner
title: A runner who needs 400 ms to react can clear every hurdle
category: Games
sequence: course.mjs:obstacles
transitions: 2000
params:
  width: 600
  speed: 8
rules:
  room: {holds: gap / speed >= 12}
  heights: {uniform: height}
player:
  start: physics.mjs:start
  step: physics.mjs:step
  cleared: physics.mjs:cleared
  inputs: [none, jump]
  obstacles: 50
  reaction: {ticks: 24, seen: physics.mjs:seen}
  recovery: 0.5
sweep:
  width: [320]
must_catch:
  crowded: course.mjs:crowded
