def solve(times: list[int], limit: int, window: int) -> list[int]:
    accepted: list[int] = []
    for now in times:
        recent = [then for then in accepted if now - then < window]
        if len(recent) < limit:
            accepted.append(now)
    return accepted
