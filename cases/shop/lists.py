def join(items):
    """Write names as a sentence would: `tea, milk and bread`."""
    if len(items) < 2:
        return "".join(items)
    return ", ".join(items[:-1]) + " and " + items[-1]
