failuremap: regression
id: verdict-of-none
title: Fail a check whose verdict is None
tests: ['tests/kinds/case/test_integrity.py::test_checks_that_do_not_work', 'tests/kinds/case/test_own_check.py::test_a_repair_is_judged_either_way']
broken: |
  --- a/pytest_failuremap/_kinds/case/child/observer.py
  +++ b/pytest_failuremap/_kinds/case/child/observer.py
  @@ -140,14 +140,16 @@ class Observer:
       def _ask(self, check: Any, given: dict[int | str, Any]) -> tuple[Any, list[dict[str, Any]]]:
           args = [value for key, value in given.items() if isinstance(key, int)]
           try:
               returned = check(*args, **{k: v for k, v in given.items() if isinstance(k, str)})
           except TypeError as error:
               if error.__traceback__ and error.__traceback__.tb_next is None:
                   raise BadCheck(f"calls `check` wrongly: {error}") from None
               raise
           if entries := self._take_entries():
               return returned, [e if "check" in e else {"check": _label(given), **e} for e in entries]
  +        if returned is None and not _can_raise(check):
  +            raise BadCheck("has a `check` that neither logs `passed` nor returns its verdict")
           actual, expected = given.get(1, given.get("actual")), given.get(2, given.get("expected"))
  -        passed = not returns_verdict(check) if returned is None else returned
  +        passed = returned is None or returned
           entry = {"check": _label(given), "actual": actual, "expected": expected, "passed": passed}
           return returned, [entry]
  @@ -228,3 +230,11 @@
   
  +def _can_raise(check: Any) -> bool:
  +    """Whether it is the kind of `check` that asserts."""
  +    from opcode import opmap
  +
  +    code = getattr(check, "__code__", None)
  +    return code is not None and opmap["RAISE_VARARGS"] in code.co_code[::2]
  +
  +
   def _label(given: dict[int | str, Any]) -> Any:
       return given.get(0, given.get("label", ""))
fails_with: [AssertionError]
