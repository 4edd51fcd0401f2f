def solve(logits: list[float], reply: list[int], penalty: float) -> list[float]:
    return [logit - penalty if token in reply else logit for token, logit in enumerate(logits)]
