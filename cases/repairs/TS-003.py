def solve(logits: list[float], seen: list[int], penalty: float) -> list[float]:
    return [
        max(logit, 0.0) / penalty + min(logit, 0.0) * penalty if token in seen else logit
        for token, logit in enumerate(logits)
    ]
