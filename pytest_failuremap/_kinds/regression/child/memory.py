"""Measures and caps the memory of a run. Only Linux enforces such a cap."""

import sys

# What a subprocess reserved cannot be seen once it has ended. Node reserves about this much.
_RESERVED_KILOBYTES = 512 << 10


def memory_used() -> int:
    """An upper estimate, in bytes, of what this process or its largest subprocess has needed."""
    if sys.platform != "linux":
        return 0
    import resource

    try:
        with open("/proc/self/status") as status:
            rows = [line.split() for line in status if line.startswith("Vm")]
        kilobytes = {row[0]: int(row[1]) for row in rows}
        # The cap also counts memory that is reserved and never used, such as threads' stacks.
        given_back = kilobytes["VmPeak:"] - kilobytes["VmSize:"]
        own = kilobytes["VmData:"] + given_back
    except (OSError, KeyError):
        own = 0
    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    if of_a_subprocess := resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss:
        resident = max(resident, of_a_subprocess + _RESERVED_KILOBYTES)
    return (own + resident) * 1024


def cap_memory(limit: int | None) -> None:
    """Cap writable memory, or lift the cap. A cap on addresses would stop Node from starting."""
    if sys.platform != "linux":
        return
    import resource

    _, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if limit is None or (hard != resource.RLIM_INFINITY and hard < limit):
        limit = hard
    resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))
