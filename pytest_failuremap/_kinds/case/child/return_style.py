"""Tells a `check` that returns its verdict from one that raises to fail."""

import dis
from functools import lru_cache, partial
from itertools import pairwise
from types import CodeType
from typing import Any


def returns_verdict(check: Any) -> bool:
    """Whether a `check` has a `return` with a value. If so, a None from it is no pass.

    This reads the compiled code, since an imported `check` may have no source. What has no such
    code counts as returning its verdict, which is the stricter reading.
    """
    while isinstance(check, partial) or hasattr(check, "__wrapped__"):
        check = check.func if isinstance(check, partial) else check.__wrapped__
    function = check if hasattr(check, "__code__") else type(check).__call__
    code = getattr(function, "__code__", None)
    return code is None or _returns_a_value(code)


@lru_cache
def _returns_a_value(code: CodeType) -> bool:
    for before, step in pairwise([None, *dis.get_instructions(code)]):
        assert step is not None
        if step.opname == "RETURN_CONST" and step.argval is not None:
            return True
        if step.opname == "RETURN_VALUE":
            follows_none = before and before.opname == "LOAD_CONST" and before.argval is None
            if step.is_jump_target or not follows_none:
                return True
    return False
