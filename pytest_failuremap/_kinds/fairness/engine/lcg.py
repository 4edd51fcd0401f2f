"""The 32-bit linear congruential generator (LCG) behind `random()`. Each value is a "draw"."""

MULTIPLIER = 1664525
INCREMENT = 1013904223
MODULUS = 2**32


def draws(seed: int, count: int, skip: int = 0) -> list[float]:
    """Return the `count` draws that a seed gives after its first `skip`."""
    # The closed form of `skip` steps. The wider modulus keeps its division exact.
    growth = pow(MULTIPLIER, skip, (MULTIPLIER - 1) * MODULUS)
    state = growth * seed + INCREMENT * ((growth - 1) // (MULTIPLIER - 1))
    values = []
    for _ in range(count):
        state = (MULTIPLIER * state + INCREMENT) % MODULUS
        values.append(state / MODULUS)
    return values


def scattered(seed: int) -> int:
    """Map seeds one to one onto unrelated states, with MurmurHash3's last step."""
    for shift, multiplier in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        seed ^= seed >> shift
        seed = (seed * multiplier) % MODULUS
    return seed ^ (seed >> 16)
