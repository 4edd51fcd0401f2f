"""Measures and caps the memory of a run. Only Linux enforces such a cap."""

import sys

# What a subprocess reserved cannot be seen once it has ended. Node reserves about this much.
_RESERVED_KILOBYTES = 512 << 10


def memory_used() -> int:
    """Estimate from above the bytes that this process or its largest subprocess has needed.

    Return 0 where that cannot be known.
    """
    if sys.platform != "linux":
        return 0
    import resource

    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    largest_subprocess = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    if largest_subprocess:
        resident = max(resident, largest_subprocess + _RESERVED_KILOBYTES)
    return (_peak_data_kilobytes() + resident) * 1024


def _peak_data_kilobytes() -> int:
    """Estimate the most writable memory that this process has reserved. 0 if /proc does not say.

    The cap also counts memory that is reserved and never used, such as threads' stacks.
    """
    try:
        with open("/proc/self/status") as status:
            rows = [line.split() for line in status if line.startswith("Vm")]
        kilobytes = {row[0]: int(row[1]) for row in rows}
        given_back = kilobytes["VmPeak:"] - kilobytes["VmSize:"]
        return kilobytes["VmData:"] + given_back
    except (OSError, KeyError):
        return 0


def cap_memory(limit: int | None) -> None:
    """Cap this process's writable memory at `limit` bytes, or lift the cap if that is None.

    A cap on addresses instead would stop Node from starting.
    """
    if sys.platform != "linux":
        return
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if limit is None or (hard != resource.RLIM_INFINITY and hard < limit):
        limit = hard
    resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
