failuremap: regression
id: unrecorded-field
title: Name the user's field when no line of a trace records it
tests: ['tests/kinds/shadow/sides/test_traces.py::test_fields_that_no_line_records_fail']
broken: |
  --- a/pytest_failuremap/_kinds/shadow/checks.py
  +++ b/pytest_failuremap/_kinds/shadow/checks.py
  @@ -183,8 +183,8 @@ class ShadowChecks:
       def _absent_field(self) -> Result | None:
           """Fail for a field that never led to a value, as one into an always empty list."""
  -        for field in compared_paths(self._spec, self._spec.fields):
  +        for field in self._runs.sides.criteria.fields:
               if not any(field in run.fields_found for run in self._runs):
                   message = f"the field {field.text} exists on neither side, on any compared move"
                   remedy = "Correct it, name its parent, or add a scenario in which it exists."
                   return Result("failed", message, [("remedy", remedy)], status="no-such-field")
           return None
fails_with: [AssertionError]
