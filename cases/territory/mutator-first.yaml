failuremap: shadow
id: territory-mutator-first
title: The mutator-first path agrees with the engine on the whole state
category: Territory game
description: This path runs the end of turn too, so it has no hatch.
module: contract.py
canonical: territory.engine:apply_move
shadow: territory.mutators:apply_mutator_first
scenarios: scenarios.py:for_mutator_first
playouts:
  start: territory.state:new_game
  moves: territory.rules:legal_moves
  over: territory.state:is_over
  games: 5
  max_moves: 200
  seed: 44
must_catch:
  keeps-the-restriction: known_bad.py:keeps_the_restriction
