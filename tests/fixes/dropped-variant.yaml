failuremap: regression
id: dropped-variant
title: Name the record of a variant that a case has dropped
tests: ['tests/kinds/case/authoring/test_record.py::test_the_record_of_a_dropped_variant_is_named_and_kept']
broken: |
  --- a/pytest_failuremap/_kinds/case/commands/record.py
  +++ b/pytest_failuremap/_kinds/case/commands/record.py
  @@ -53,9 +53,6 @@
               recorded.append(case)
   
       show = workspace.context.show
  -    for path in folder.dropped_variants(recorded):
  -        note = f"{show(path)} is an earlier record of a variant that is gone, and was left as it is"
  -        print(one_line(f"warning: {note}. Delete it, unless it is still wanted."))
       summary = f"Wrote {plural(len(folder.written), 'record')} to {show(folder.path)}"
       if refused:
           summary += f", and refused {plural(refused, 'case')}"
fails_with: [ValueError]
