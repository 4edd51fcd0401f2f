failuremap: regression
id: unrecorded-field
title: Name the user's field when no line of a trace records it
tests: ['tests/kinds/shadow/sides/test_traces.py::test_fields_that_no_line_records_fail']
broken: |
  --- a/pytest_failuremap/_kinds/shadow/checks.py
  +++ b/pytest_failuremap/_kinds/shadow/checks.py
  @@ -224,7 +224,7 @@
   
       def _absent_field(self) -> Result | None:
           """Fail for a field that never led to a value, as one into an always empty list."""
  -        for field in compared_paths(self._spec, self._spec.fields):
  +        for field in self._plays.sides.criteria.fields:
               if not any(field in record.fields_found for record in self._plays):
                   message = f"the field {field.text} exists on neither side, on any compared move"
                   remedy = "Correct it, name its parent, or add a scenario in which it exists."
fails_with: [AssertionError]
