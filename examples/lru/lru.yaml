failuremap: shadow
id: lru
canonical: {start: model.py:start, apply: model.py:apply, observe: model.py:view}
shadow: {start: cache.mjs:start, apply: cache.mjs:apply, observe: cache.mjs:view}
playouts: {moves: model.py:moves, games: 10}
must_catch: {fifo: cache.mjs:fifo}
