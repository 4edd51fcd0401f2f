"""Two ways to get back-off wrong. The contract has to catch both."""


def jitter_after_cap(_earlier, previous, random, params):
    """Caps the delay and only then adds jitter, which takes it past the cap."""
    return min(previous * 2, params["cap"]) * (1 + random() / 10)


def no_floor(_earlier, previous, random, params):
    """A low draw retries almost at once."""
    return random() * min(previous * params["growth"], params["cap"])
