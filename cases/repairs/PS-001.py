from itertools import zip_longest


def solve(left: str, right: str) -> int:
    for ours, theirs in zip_longest(_numbers(left), _numbers(right), fillvalue=0):
        if ours < theirs:
            return -1
        if ours > theirs:
            return 1
    return 0


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
