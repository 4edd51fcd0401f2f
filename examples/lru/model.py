"""An LRU cache as plainly as it can be written: a list, with the latest pair last."""

CAPACITY = 2


def start():
    return []


def apply(pairs, move):
    operation, key = move[:2]
    value = move[2] if operation == "put" else dict(pairs).get(key)
    if value is not None:
        others = [pair for pair in pairs if pair[0] != key]
        pairs[:] = [*others, (key, value)][-CAPACITY:]
    return value if operation == "get" else None


def view(pairs):
    return dict(pairs)


def moves(pairs):
    reads = [("get", key) for key in "abc"]
    writes = [("put", key, value) for key in "abc" for value in (1, 2)]
    return reads + writes
