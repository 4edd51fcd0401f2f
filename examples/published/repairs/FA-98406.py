"""Banned sequences: a candidate goes only if it would complete a whole one."""


def solve(prefix: list[str], candidates: list[str], banned_sequences: list[list[str]]) -> list[str]:
    def completes_a_ban(token: str) -> bool:
        text = [*prefix, token]
        return any(ban and text[-len(ban) :] == ban for ban in banned_sequences)

    return sorted(token for token in candidates if not completes_a_ban(token))
