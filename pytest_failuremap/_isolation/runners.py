"""The one place that makes runners: one for each isolation, environment and hash seed."""

from __future__ import annotations

import os
import site
import threading

from .companion import Companion
from .levels import Isolation, choose_isolation
from .runner import JobRunner

# An interpreter may not start without these.
_INHERITED = ("SYSTEMROOT", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "PYTHONHOME")
_CLEAN = {
    "PATH": os.defpath,
    "LANG": "C.UTF-8",
    "TZ": "UTC",
    "PYTHONUTF8": "1",
    # Pools of threads and arenas reserve address space by the core, which the memory cap counts.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "MALLOC_ARENA_MAX": "2",
    # Or each forked child would look up, for itself, the C functions that only children call.
    "LD_BIND_NOW": "1",
}


class JobRunnerFactory:
    """Makes each runner on first need. Safe to use from several threads."""

    def __init__(
        self,
        timeout: float,
        memory: int | None,
        companion: Companion | None = None,
        jobs: int | None = None,
    ) -> None:
        """`memory`, `companion` and `jobs` apply to the isolated runners. See `JobRunner`."""
        self._timeout = timeout
        self._memory = memory
        self._companion = companion
        self._jobs = jobs
        self._isolated: dict[tuple[Isolation, int], JobRunner] = {}
        self._trusting: dict[int, JobRunner] = {}
        self._lock = threading.Lock()

    def isolated(self, isolation: Isolation, hash_seed: int = 0) -> JobRunner:
        """Return the runner for code that is not trusted: every limit, and a clean environment."""
        with self._lock:
            if (isolation, hash_seed) not in self._isolated:
                self._isolated[isolation, hash_seed] = JobRunner(
                    isolation,
                    {**_clean_environment(), "PYTHONHASHSEED": str(hash_seed)},
                    self._timeout,
                    self._memory,
                    has_own_home=True,
                    companion=self._companion,
                    jobs=self._jobs,
                )
            return self._isolated[isolation, hash_seed]

    def trusting(self, hash_seed: int = 0) -> JobRunner:
        """Return the runner for the project's own code: a time limit, and pytest's environment."""
        with self._lock:
            if hash_seed not in self._trusting:
                environment = {**os.environ, "PYTHONHASHSEED": str(hash_seed)}
                isolation = choose_isolation("process")
                self._trusting[hash_seed] = JobRunner(isolation, environment, self._timeout)
            return self._trusting[hash_seed]

    def close(self) -> None:
        """End every process that the runners started."""
        with self._lock:
            runners = [*self._isolated.values(), *self._trusting.values()]
        for runner in runners:
            runner.close()


def _clean_environment() -> dict[str, str]:
    """Make an environment that has none of the user's variables, but for those Python needs."""
    environment = dict(_CLEAN)
    for name in _INHERITED:
        if name in os.environ:
            environment[name] = os.environ[name]
    if site.ENABLE_USER_SITE:
        environment["PYTHONUSERBASE"] = site.getuserbase()
    else:
        environment["PYTHONNOUSERSITE"] = "1"
    return environment
