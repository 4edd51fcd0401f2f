failuremap: shadow
id: territory-typescript
title: The TypeScript engine agrees with the Python engine
category: Territory game
description: >
  Each engine keeps its own game. After every move they must have the same board, turn and legal
  moves, and report the same forced eliminations. It needs Node 22.18 or newer.
module: parity.py
canonical: {start: Game, apply: apply, observe: observe}
shadow:
  start: typescript/engine.ts:newGame
  apply: typescript/engine.ts:play
  observe: typescript/parity.ts:observe
playouts: {moves: moves, over: over, games: 10, seed: 45}
kind_of: kind_of
show: {move: show_move, state: show_state}
must_cover:
  capture: is_capture
  region: claims_a_region
  forced-elimination: forces_an_elimination
must_catch:
  uncredited-cap: typescript/parity.ts:uncreditedCap
  standing-wall: typescript/parity.ts:standingWall
