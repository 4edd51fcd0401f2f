"""Retry back-off with jitter: each delay is drawn from a range that the last one sets."""


def next_delay(_earlier, previous, random, params):
    ceiling = min(previous * params["growth"], params["cap"])
    return params["base"] + random() * (ceiling - params["base"])
