"""Measures and caps the memory of a run. Only Linux enforces such a cap."""

import sys


def memory_used() -> int:
    """An upper estimate, in bytes, of what this process or its largest subprocess has needed."""
    if sys.platform != "linux":
        return 0
    import resource

    users = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    peak_kilobytes = max(resource.getrusage(user).ru_maxrss for user in users)
    try:
        with open("/proc/self/statm") as figures:
            # The cap also counts memory that is reserved and never used, such as threads' stacks.
            reserved = int(figures.read().split()[5]) * resource.getpagesize()
    except OSError:
        reserved = 0
    return peak_kilobytes * 1024 + reserved


def cap_memory(limit: int | None) -> None:
    """Cap writable memory, or lift the cap. A cap on addresses would stop Node from starting."""
    if sys.platform != "linux":
        return
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if limit is None or (hard != resource.RLIM_INFINITY and hard < limit):
        limit = hard
    resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
