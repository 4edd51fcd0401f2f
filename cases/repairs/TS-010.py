def solve(
    candidates: list[int], end_tokens: list[int], length: int, prompt_length: int, minimum: int
) -> list[int]:
    may_end = length - prompt_length >= minimum
    return [token for token in candidates if may_end or token not in end_tokens]
