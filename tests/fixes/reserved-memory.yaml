failuremap: regression
id: reserved-memory
title: Leave room under the memory cap for what a subprocess reserves
tests: ['tests/kinds/regression/run/test_limits.py::test_a_subprocess_may_reserve_memory_that_it_never_uses']
broken: |
  --- a/pytest_failuremap/_kinds/regression/child/memory.py
  +++ b/pytest_failuremap/_kinds/regression/child/memory.py
  @@ -5,3 +5,2 @@
   # What a subprocess reserved cannot be seen once it has ended. Node reserves about this much.
  -_RESERVED_KILOBYTES = 512 << 10
   
  @@ -9,19 +8,18 @@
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
  -    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
  -    if of_a_subprocess := resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss:
  -        resident = max(resident, of_a_subprocess + _RESERVED_KILOBYTES)
  +    users = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
  +    resident = max(resource.getrusage(user).ru_maxrss for user in users)
       return (own + resident) * 1024
fails_with: [CannotTell]
