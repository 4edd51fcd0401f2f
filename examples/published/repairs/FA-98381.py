"""A frequency penalty: a token pays once for every time that it has been used."""

from collections import Counter


def solve(scores: dict[str, float], history: list[str], penalty: float) -> dict[str, float]:
    uses = Counter(history)
    return {token: score - penalty * uses[token] for token, score in scores.items()}
