"""Tells a `check` that returns its verdict from one that raises to fail."""

import dis
from functools import lru_cache, partial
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
    """Whether any way out of a function returns something other than a literal None."""
    follows_none = False
    for instruction in dis.get_instructions(code):
        if instruction.opname == "RETURN_CONST" and instruction.argval is not None:
            return True
        # A jump may arrive with another value than the None that is loaded just above.
        may_have_value = instruction.is_jump_target or not follows_none
        if instruction.opname == "RETURN_VALUE" and may_have_value:
            return True
        follows_none = instruction.opname == "LOAD_CONST" and instruction.argval is None
    return False
