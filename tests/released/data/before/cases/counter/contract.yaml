failuremap: shadow
id: counter
module: rules.py
canonical: engine.py:add
shadow: engine.py:add_in_place
fields: [total, moves]
hatches:
  carry:
    reason: The engine alone wraps the total at ten.
    when: passes_ten
    reconcile: wrap
scenarios: scenarios
playouts: {start: start, moves: moves, over: is_over, games: 3, seed: 1}
invariants: [counts_the_move, stays_below_ten]
must_catch: {forgetful: forgets_to_count}
