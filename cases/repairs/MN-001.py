def solve(cents: int, people: int) -> list[int]:
    share, left = divmod(cents, people)
    return [share + 1] * left + [share] * (people - left)
