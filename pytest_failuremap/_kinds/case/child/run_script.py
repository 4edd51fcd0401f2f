"""The job that runs a stage's script, with a repair in place of `solve` if there is one.

`messages.py` describes its payload and its events.
"""

import math  # noqa: F401 (scripts import it, and here that is paid once rather than in each child)
import sys
import warnings
from functools import lru_cache
from types import ModuleType

from pytest_failuremap._isolation.child.channel import Channel

from .compile_repair import compile_repair
from .executor import CompiledRun, ScriptExecutor
from .harness import CompiledScript
from .local_repair import LocalRepair, OnError
from .messages import StagePayload
from .observer import Observer
from .tracebacks import describe_syntax_error

# Our own frames under the script's, which must not count against its depth of recursion.
_OUR_FRAMES = 17
_COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)
_POOL_PACKAGES = ("multiprocessing", "concurrent")


def prepare(payload: StagePayload) -> None:
    """Compile the payload's code in the fork server, before the child is forked.

    Compiling runs none of the code, and a new process, which must first copy or map every page
    that it touches, takes three times as long over it.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # they belong in the child's output, not in ours
            payload["compiled"] = _compile(payload)
    except (*_COMPILE_ERRORS, Warning):
        return  # the child meets the same, and reports it


def run(payload: StagePayload, channel: Channel) -> None:
    """Run the script as this process's `__main__`."""
    sys.setrecursionlimit(sys.getrecursionlimit() + _OUR_FRAMES)
    _fork_pool_workers(payload)
    main = sys.modules["__main__"] = ModuleType("__main__")
    is_repair = "repair" in payload
    # `import __main__` must not hand a repair the script's `check`.
    namespace = {"__name__": "__main__"} if is_repair else vars(main)
    compile_and_run(payload, Observer(channel, namespace, is_repair=is_repair))


def compile_and_run(
    payload: StagePayload, observer: Observer, on_error: OnError | None = None
) -> None:
    """Run the script in the observer's namespace. For `on_error`, see `LocalRepair`."""
    compiled = compile_or_report(payload, observer)
    if compiled is None:
        return
    candidate = None
    if payload.get("repair"):
        candidate = LocalRepair(payload["repair"], compiled, observer, on_error)
    ScriptExecutor(payload, compiled, observer, candidate).run()


def compile_or_report(payload: StagePayload, observer: Observer) -> CompiledRun | None:
    """Return the payload's code, compiled. If it does not compile, send a fault and return None."""
    try:
        return payload.get("compiled") or _compile(payload)
    except _COMPILE_ERRORS as error:
        observer.send_fault(describe_syntax_error(error, payload["filename"]))
        return None


def _compile(payload: StagePayload) -> CompiledRun:
    code_lines = payload["code_lines"] or ()
    script = _compile_script(payload["script"], payload["filename"], payload["entry"], *code_lines)
    repair = payload.get("repair")
    if not repair:
        return CompiledRun(script, script.known_bad_codes)
    if "source" not in repair:
        return CompiledRun(script, script.codes)
    host = None if repair.get("stands_alone") else script
    repair_code = compile_repair(repair["source"], repair["filename"], repair["name"], host)
    return CompiledRun(script, script.codes, repair_code)


@lru_cache(maxsize=4)  # a repair runs in the script of `broken`, soon after that stage
def _compile_script(source: str, filename: str, entry: str, *code_lines: int) -> CompiledScript:
    return CompiledScript(source, filename, entry, code_lines or None)


def _fork_pool_workers(payload: StagePayload) -> None:
    """Have process pools fork on Linux, as they did by default until Python 3.14.

    Otherwise a worker is a new interpreter, and code that has no module gives it nothing to import.
    """
    if sys.platform != "linux" or sys.version_info < (3, 14):
        return
    repair = payload.get("repair", {})
    if repair.get("module"):
        return
    code = payload["script"] + repair.get("source", "")
    if any(name in code for name in _POOL_PACKAGES) and "set_start_method" not in code:
        import multiprocessing  # slow, so only for code that mentions a pool's package

        multiprocessing.set_start_method("fork")
