"""Keeps process pools working in code that has no module for a new interpreter to import."""

import sys
from typing import Any

_POOL_PACKAGES = ("multiprocessing", "concurrent")


def fork_pool_workers(payload: dict[str, Any]) -> None:
    """Have pools fork on Linux, as they did by default until Python 3.14.

    The import is slow, so it is made only for code that mentions a pool's package.
    """
    repair = payload.get("repair", {})
    if sys.platform != "linux" or sys.version_info < (3, 14) or repair.get("module"):
        return
    code = payload["script"] + repair.get("source", "")
    if any(name in code for name in _POOL_PACKAGES) and "set_start_method" not in code:
        import multiprocessing

        multiprocessing.set_start_method("fork")
