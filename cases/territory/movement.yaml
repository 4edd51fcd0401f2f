failuremap: shadow
id: territory-movement
title: The placement, movement and capture mutators agree with the engine
category: Territory game
module: contract.py
canonical: territory.engine:apply_move
shadow: territory.mutators:apply_mutator
applies: is_movement_or_placement
fields: [board.stacks, board.markers, board.collapsed, players]
hatches:
  forced-elimination:
    reason: At the end of a turn, the host takes a cap from a blocked player.
    when: a_player_is_blocked
    reconcile: take_caps
playouts:
  start: territory.state:new_game
  moves: territory.rules:legal_moves
  over: territory.state:is_over
  games: 10
  max_moves: 200
  seed: 43
invariants: [rings_are_conserved, only_the_blocked_lose_a_cap]
must_catch:
  stray-marker: known_bad.py:stray_marker
  captured-ring-on-top: known_bad.py:captured_ring_on_top
