failuremap: regression
id: one-fault-on-several-keys
title: Take one bug on several keys for one fault
tests: ['tests/kinds/shadow/test_failures.py::test_a_key_that_the_move_names_is_no_field_of_its_own']
broken: |
  --- a/pytest_failuremap/_kinds/shadow/play/compare.py
  +++ b/pytest_failuremap/_kinds/shadow/play/compare.py
  @@ -18,2 +18,3 @@
   from .criteria import Criteria, Hatch
  +_LEVELS_OF_A_FIELD = 2
   
  @@ -127,27 +128,27 @@
   def _excuse(
       baseline: Baseline, shadow: SideAnswer, found: list[StateDifference]
   ) -> tuple[str, ...]:
       """Find the fewest hatches that account for every difference. Raises Fault if none do."""
       applying, notes = [], []
       for hatch in baseline.criteria.hatches:
           arguments = baseline.arguments(shadow.after)
           with _blaming(hatch):
               answer = hatch.when(*arguments)
               applies = hatch.when.is_true(answer)
           if applies:
               applying.append(hatch)
               notes.append(("hatch", f"{hatch.name} applied, and this is what it left"))
           else:
               why = f"its `when`, {hatch.when.name}, returned {clip(display(answer), 80)}"
               notes.append(("hatch", f"{hatch.name} did not apply: {why}"))
   
       for count in range(1, len(applying) + 1):
           for hatches in combinations(applying, count):
               found = _left_over(hatches, baseline, shadow.after)
               if not found:
                   return tuple(hatch.name for hatch in hatches)
   
       message = f"{shadow.name} diverged from {baseline.canonical.name} on {found[0]}"
  -    field = found[0].field(baseline.move, skip=1 if baseline.criteria.has_engines else 0)
  -    raise Fault("diverged", message, about=field, differences=found, notes=notes)
  +    levels = _LEVELS_OF_A_FIELD + 1 if baseline.criteria.has_engines else _LEVELS_OF_A_FIELD
  +    raise Fault("diverged", message, about=found[0].field(levels), differences=found, notes=notes)
   
  --- a/pytest_failuremap/_kinds/shadow/states/differences.py
  +++ b/pytest_failuremap/_kinds/shadow/states/differences.py
  @@ -27,16 +27,12 @@ class StateDifference:
   
  -    def field(self, move: Any, *, skip: int = 0) -> str:
  +    def field(self, levels: int) -> str:
           """Roughly where it is, such as `board.stacks`, so that repeats of a fault can be matched.
   
           That is its first two names, after `skip` that wrap the state. A key that one side lacks,
           or an inner one that the move names, is data and not a field.
           """
           place = self.place
           if self.canonical is MISSING or self.shadow is MISSING:
  -            place = place[:-1]
  -        names = [str(key) for key in takewhile(is_name, place[: skip + 2])]
  -        named_by_move = re.findall(r"\w+", format_snapshot(snapshot(move)))
  -        if len(names) == skip + 2 and names[-1] in named_by_move:
  -            names.pop()
  -        return ".".join(names)
  +            place = place[:-1]  # a key that comes and goes is data, and not a field
  +        return ".".join(map(str, takewhile(is_name, place[:levels])))
   
fails_with: [AssertionError]
attempts:
  _excuse: |
    --- a/pytest_failuremap/_kinds/shadow/play/compare.py
    +++ b/pytest_failuremap/_kinds/shadow/play/compare.py
    @@ -18,2 +18,3 @@
     from .criteria import Criteria, Hatch
    +_LEVELS_OF_A_FIELD = 2
     
    @@ -127,27 +128,27 @@
     def _excuse(
         baseline: Baseline, shadow: SideAnswer, found: list[StateDifference]
     ) -> tuple[str, ...]:
         """Find the fewest hatches that account for every difference. Raises Fault if none do."""
         applying, notes = [], []
         for hatch in baseline.criteria.hatches:
             arguments = baseline.arguments(shadow.after)
             with _blaming(hatch):
                 answer = hatch.when(*arguments)
                 applies = hatch.when.is_true(answer)
             if applies:
                 applying.append(hatch)
                 notes.append(("hatch", f"{hatch.name} applied, and this is what it left"))
             else:
                 why = f"its `when`, {hatch.when.name}, returned {clip(display(answer), 80)}"
                 notes.append(("hatch", f"{hatch.name} did not apply: {why}"))
     
         for count in range(1, len(applying) + 1):
             for hatches in combinations(applying, count):
                 found = _left_over(hatches, baseline, shadow.after)
                 if not found:
                     return tuple(hatch.name for hatch in hatches)
     
         message = f"{shadow.name} diverged from {baseline.canonical.name} on {found[0]}"
    -    field = found[0].field(baseline.move, skip=1 if baseline.criteria.has_engines else 0)
    -    raise Fault("diverged", message, about=field, differences=found, notes=notes)
    +    levels = _LEVELS_OF_A_FIELD + 1 if baseline.criteria.has_engines else _LEVELS_OF_A_FIELD
    +    raise Fault("diverged", message, about=found[0].field(levels), differences=found, notes=notes)
     
  Difference.field: |
    --- a/pytest_failuremap/_kinds/shadow/states/differences.py
    +++ b/pytest_failuremap/_kinds/shadow/states/differences.py
    @@ -27,16 +27,12 @@ class StateDifference:
     
    -    def field(self, move: Any, *, skip: int = 0) -> str:
    +    def field(self, levels: int) -> str:
             """Roughly where it is, such as `board.stacks`, so that repeats of a fault can be matched.
     
             That is its first two names, after `skip` that wrap the state. A key that one side lacks,
             or an inner one that the move names, is data and not a field.
             """
             place = self.place
             if self.canonical is MISSING or self.shadow is MISSING:
    -            place = place[:-1]
    -        names = [str(key) for key in takewhile(is_name, place[: skip + 2])]
    -        named_by_move = re.findall(r"\w+", format_snapshot(snapshot(move)))
    -        if len(names) == skip + 2 and names[-1] in named_by_move:
    -            names.pop()
    -        return ".".join(names)
    +            place = place[:-1]  # a key that comes and goes is data, and not a field
    +        return ".".join(map(str, takewhile(is_name, place[:levels])))
     
