failuremap: regression
id: one-fault-on-several-keys
title: Take one bug on several keys for one fault
tests: ['tests/kinds/shadow/test_failures.py::test_a_key_that_the_move_names_is_no_field_of_its_own']
broken: |
  --- a/pytest_failuremap/_kinds/shadow/states/differences.py
  +++ b/pytest_failuremap/_kinds/shadow/states/differences.py
  @@ -36,9 +36,6 @@
           if self.canonical is MISSING or self.shadow is MISSING:
               place = place[:-1]
           names = [str(key) for key in takewhile(is_name, place[: skip + 2])]
  -        named_by_move = re.findall(r"\w+", format_snapshot(snapshot(move)))
  -        if len(names) == skip + 2 and names[-1] in named_by_move:
  -            names.pop()
           return ".".join(names)
   
       def values(self) -> tuple[str, str]:
fails_with: [AssertionError]
