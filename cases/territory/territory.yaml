failuremap: shadow
id: territory
title: The territory mutators agree with the engine
category: Territory game
description: >
  An elimination can end the turn, and the engine then takes a cap from a blocked next player.
  The atomic mutator leaves that out. Nothing else may differ.
module: contract.py
canonical: territory.engine:apply_move
shadow: territory.mutators:apply_mutator
applies: is_territory_move
fields: [board.stacks, board.markers, board.collapsed, players]
hatches:
  forced-elimination:
    reason: At the end of a turn, the host takes a cap from a blocked player.
    when: a_player_is_blocked
    reconcile: take_caps
scenarios: scenarios.py:for_mutators
playouts:
  start: territory.state:new_game
  moves: territory.rules:legal_moves
  over: territory.state:is_over
  games: 10
  max_moves: 200
  seed: 42
invariants:
  - rings_are_conserved
  - progress_never_falls
  - unfinished_games_offer_a_move
  - only_the_blocked_lose_a_cap
must_catch:
  stray-marker: known_bad.py:stray_marker
  stray-collapse: known_bad.py:stray_collapse
  rings-from-nowhere: known_bad.py:rings_from_nowhere
