failuremap: regression
id: pytest-does-not-start
title: Say that prove could not tell when pytest does not start
tests: ['tests/kinds/regression/prove/test_bad_input.py::test_a_pytest_that_cannot_start_could_not_tell',
  'tests/kinds/regression/prove/test_bad_input.py::test_no_part_is_called_unnoticed_when_every_test_fails']
broken: |
  --- a/pytest_failuremap/_kinds/regression/prove/proving.py
  +++ b/pytest_failuremap/_kinds/regression/prove/proving.py
  @@ -48,7 +48,6 @@
       for selectors in rounds:
           progress.step("running the tests with the fix")
           passing = prover.with_fix(selectors, changed_tests.collected)
  -        check_that_pytest_ran(passing)
           progress.step("running the tests without the fix")
           last_round = _Round(change, files.as_seen_in(passing, change), selectors, passing, prover)
           tests.update(last_round.evidence)
  @@ -151,8 +150,6 @@
               self._check_that_old_code_ran()
           if not fix.undoable:
               return replace(proof, nothing_to_prove=self._what_changed())
  -        if failing and failing == proof.tests:
  -            return proof  # no test could notice a part
           return replace(proof, parts=untried_parts(fix, self._passing), obstacles=fix.obstacles)
   
       @cached_property
fails_with: [AssertionError]
attempts:
  only-the-start: |
    --- a/pytest_failuremap/_kinds/regression/prove/proving.py
    +++ b/pytest_failuremap/_kinds/regression/prove/proving.py
    @@ -151,8 +151,6 @@
                 self._check_that_old_code_ran()
             if not fix.undoable:
                 return replace(proof, nothing_to_prove=self._what_changed())
    -        if failing and failing == proof.tests:
    -            return proof  # no test could notice a part
             return replace(proof, parts=untried_parts(fix, self._passing), obstacles=fix.obstacles)
     
         @cached_property
