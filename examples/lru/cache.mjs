// The cache under test. A Map keeps its keys in order, so the first is the next to go.

const CAPACITY = 2;

export const start = () => new Map();

export function apply(items, [operation, key, value]) {
  if (operation === "put") return store(items, key, value);
  if (items.has(key)) store(items, key, items.get(key));
  return items.get(key);
}

export const view = (items) => Object.fromEntries(items);

/** A known-bad `apply`: reading a key does not keep it from being evicted. */
export const fifo = (items, move) => (move[0] === "get" ? items.get(move[1]) : apply(items, move));

function store(items, key, value) {
  items.delete(key);
  items.set(key, value);
  if (items.size > CAPACITY) items.delete(items.keys().next().value);
}
