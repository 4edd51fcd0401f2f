def solve(first: list[int], second: list[int]) -> bool:
    return max(first[0], second[0]) < min(first[1], second[1])
