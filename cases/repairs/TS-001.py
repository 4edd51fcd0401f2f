from collections import Counter


def solve(
    logits: list[float], tokens: list[int], prompt_length: int, penalty: float
) -> list[float]:
    uses = Counter(tokens[prompt_length:])
    return [logit - penalty * uses[token] for token, logit in enumerate(logits)]
