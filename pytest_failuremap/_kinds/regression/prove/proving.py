"""Proves one change, from choosing its tests to the verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ..diffs.today import Today
from ..run.evidence import Evidence, evidence_with_fix
from ..run.outcomes import CannotTell, ChildRun
from ..run.prover import Prover
from .changed_tests import ChangedTests
from .fix import Fix
from .history import ProposedChange
from .progress import Progress
from .proof import Proof
from .split import SortedFiles, pieces_of, sort_files
from .trials import BY_HAND, Trials

_LAST_LINES = 4


class PytestDidNotStart(CannotTell):
    """pytest ended before it ran a test. `output` is the last lines that it printed."""

    def __init__(self, problem: str, output: list[str]) -> None:
        super().__init__(problem, "Make `pytest` itself work first.")
        self.output = output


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
    _check_that_pytest_ran(passing)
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
    if tests and proof.with_word("fails-with-fix") == tests:
        return proof  # no test could notice a part
    return replace(proof, parts=list(trials.parts(progress)), needs_every_part=needs_every_part)


def _check_that_pytest_ran(passing: ChildRun) -> None:
    """If pytest cannot start, the tests have neither passed nor failed."""
    failure = passing.load_errors.get("")
    if failure and failure.word == "crash":
        last_lines = failure.text.splitlines()[-_LAST_LINES:]
        problem = f"{failure.message} before it ran a test"
        raise PytestDidNotStart(problem, last_lines)


def _without_a_fix(fix: Fix, trials: Trials, passing: ChildRun, what_changed: str) -> Proof:
    """No existing code changed. But what only might be a fix is one, if a test says so."""
    if fix.has("unclear"):
        buggy_files, tests = trials.whole()
        proof = Proof(tests, buggy_files)
        return proof if proof.with_word("catches") else Proof(tests, nothing_to_prove=what_changed)
    if_passing = Evidence("passes-either-way")
    if fix.has("new"):
        if_passing = Evidence("no-evidence", "there is no fix to take out")
    tests = {name: evidence_with_fix(each) or if_passing for name, each in passing.tests.items()}
    return Proof(tests, nothing_to_prove=what_changed)


def _what_changed(files: SortedFiles, fix: Fix) -> str:
    with_new_code = {piece.path for piece in fix.pieces if piece.added}
    outside = [path for path in files.ancillary if path.startswith("../")]
    kinds = {
        "tests": files.tests,
        "docs or packaging": set(files.ancillary) - set(outside),
        "files outside the rootdir": outside,
        "new code": with_new_code,
        "comments, layout or types": set(files.code) - with_new_code,
    }
    changed = [kind for kind, paths in kinds.items() if paths]
    return f"only {' and '.join(changed)} changed" if changed else "nothing changed"


def _cannot_take_out(what: str, fix: Fix) -> CannotTell:
    first, *others = fix.obstacles.values()
    more = f" (and {len(others)} more)" if others else ""
    return CannotTell(f"{what} cannot be taken out: {first}{more}", BY_HAND)
