failuremap: regression
id: pytest-does-not-start
title: Say that prove could not tell when pytest does not start
tests: ['tests/kinds/regression/prove/test_bad_input.py::test_a_pytest_that_cannot_start_could_not_tell',
  'tests/kinds/regression/prove/test_bad_input.py::test_no_part_is_called_unnoticed_when_every_test_fails']
broken: |
  --- a/pytest_failuremap/_kinds/regression/prove/proving.py
  +++ b/pytest_failuremap/_kinds/regression/prove/proving.py
  @@ -19,4 +19,2 @@
   
  -_LAST_LINES = 4
  -
   
  @@ -23,45 +21,33 @@
   def prove(
       change: ProposedChange,
       named_tests: Sequence[str],
       needs_every_part: bool,
       prover: Prover,
       progress: Progress,
   ) -> Proof:
       """Raises CannotTell if there is no answer that can be trusted."""
       files = sort_files(change)
       changed_tests = ChangedTests(change, files, prover)
       selectors = list(named_tests) or changed_tests.find()
       passing = prover.with_fix(selectors) if selectors else ChildRun()
  -    _check_that_pytest_ran(passing)
       prover.check_origin(passing, files.code)
   
       today = Today(change.today)
       pieces = pieces_of(change, files, passing, today)
       fix = Fix(pieces, today)
       if fix.obstacles and not fix.has("fix"):
           raise _cannot_take_out("the fix", fix)
       trials = Trials(change, fix, selectors, passing, prover)
       if not fix.has("fix", "removed"):
           return _without_a_fix(fix, trials, passing, _what_changed(files, fix))
       if changed_tests.gone and not selectors:
           problem = f"the test that came with the fix is gone: {changed_tests.gone[0]}"
           raise CannotTell(problem, "Name today's tests with --test.")
   
       buggy_files, tests = trials.whole()
       proof = Proof(tests, buggy_files, obstacles=fix.obstacles, gone_tests=changed_tests.gone)
       is_settled = not tests or proof.with_word("fails-with-fix")
       if fix.obstacles and not is_settled and (needs_every_part or not proof.is_proven):
           raise _cannot_take_out("a part of the fix", fix)
  -    if tests and proof.with_word("fails-with-fix") == tests:
  -        return proof  # no test could notice a part
       return replace(proof, parts=list(trials.parts(progress)), needs_every_part=needs_every_part)
  -
  -
  -def _check_that_pytest_ran(passing: ChildRun) -> None:
  -    """If pytest cannot start, the tests have neither passed nor failed."""
  -    failure = passing.load_errors.get("")
  -    if failure and failure.word == "crash":
  -        last_lines = "\n".join(failure.text.splitlines()[-_LAST_LINES:])
  -        problem = f"{failure.message} before it ran a test"
  -        raise CannotTell(problem, f"Make `pytest` itself work first. It printed:\n{last_lines}")
   
fails_with: [AssertionError]
