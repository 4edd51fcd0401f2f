"""The gate inside pytest.

Contracts are compared where they are collected, since only there are all kinds known. The verdict
is given where the results are gathered. Under xdist these are two processes.
"""

from __future__ import annotations

import os
import time
from collections.abc import Generator, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from pytest_failuremap._contracts.catalog import Kinds
from pytest_failuremap._contracts.contract import Contract
from pytest_failuremap._contracts.plan import failure_from
from pytest_failuremap._files.access import absolute
from pytest_failuremap._gate.comparison import Comparison
from pytest_failuremap._gate.difference import Compared
from pytest_failuremap._gate.findings import findings_of_changes, findings_of_run
from pytest_failuremap._gate.reads import ReadsComparison
from pytest_failuremap._gate.revisions import BaseAndHead, Invocation
from pytest_failuremap._gate.terminal import verdict_lines
from pytest_failuremap._gate.waive_command import WaiveAdvice
from pytest_failuremap._git.commands import find_top
from pytest_failuremap._git.merge_base import Base, find_base
from pytest_failuremap._git.tree import GitTree
from pytest_failuremap._model.errors import HarnessError, InputError
from pytest_failuremap._model.gate_result import EFFECTS, Finding, GateVerdict
from pytest_failuremap._model.text import plural
from pytest_failuremap._project.context import Context
from pytest_failuremap._reports import junit

from .collection import Collection, overlap
from .options import Options, argument_paths
from .results import ResultCollector

# Under this key the base's commit goes to one xdist worker, and its comparison comes back.
_XDIST_KEY = "failuremap_gate"


def gate_plugins(
    config: pytest.Config,
    options: Options,
    context: Context,
    collection: Collection,
    collector: ResultCollector | None,
) -> list[object]:
    """Make the gate's plugins. Raises InputError if this run could not be gated soundly.

    `collector` is None on an xdist worker, which at most compares.
    """
    assert options.gate
    if collector is None:
        commit = getattr(config, "workerinput", {}).get(_XDIST_KEY)
        if not commit:  # another worker was asked
            return []
        return [ComparePlugin(config, options, context, collection, commit)]
    place = "--failuremap-gate" if config.option.failuremap_gate else "failuremap_gate"
    if options.settings.isolation == "none":
        problem = "with isolation `none`, which --pdb implies, a repair could alter the verdict"
        raise InputError(problem, "Choose another level, or drop the gate.", place=place)
    if config.getoption("forked", False):
        problem = "the gate does not run under pytest-forked, which can lose an item's result"
        raise InputError(problem, "Drop --forked: cases are isolated already.", place=place)
    base = find_base(options.settings.root, options.gate, place)
    comparer = ComparePlugin(config, options, context, collection, base.commit)
    return [comparer, GatePlugin(config, base, context, comparer, collector)]


class _OpenComparison(NamedTuple):
    """A comparison that is under way, and the revisions that must be closed after it."""

    revisions: BaseAndHead
    comparison: Comparison


class ComparePlugin:
    """Compares contracts with the base during collection, before their code can touch a file."""

    def __init__(
        self,
        config: pytest.Config,
        options: Options,
        context: Context,
        collection: Collection,
        commit: str,
    ) -> None:
        self.compared: Compared | None = None
        """How the contracts differ. None until collection has ended, or if comparing failed."""
        self.findings: list[Finding] | None = None
        """The findings about the whole run. None until collection has ended."""
        self._config = config
        self._options = options
        self._context = context
        self._collection = collection
        self._commit = commit
        self._opened: _OpenComparison | None = None
        self._error: Exception | None = None
        """What stopped the comparison during collection, if anything did."""
        self._has_contracts = False
        collection.watchers.append(self._see)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        """Finish the comparison. On an xdist worker, send it to the controller."""
        try:
            if self._error:
                raise self._error
            self.compared, self.findings = self._finish(session)
        except Exception as error:
            self.findings = [_unfinished(error)]
        finally:
            if self._opened:
                self._opened.revisions.close()
                self._opened = None
        if hasattr(self._config, "workeroutput"):
            compared = self.compared.to_json() if self.compared else None
            findings = [vars(finding) for finding in self.findings]
            self._config.workeroutput[_XDIST_KEY] = {"compared": compared, "findings": findings}

    def _see(self, contract: Contract) -> None:
        """Show the comparison a contract that has just been read."""
        self._has_contracts = True
        try:
            if not self._error:
                self._open().comparison.see(contract)
        except Exception as error:  # a collection error would stop the checks from running
            self._error = error

    def _open(self) -> _OpenComparison:
        """Open the base on first need: an xdist controller collects nothing."""
        if self._opened is None:
            top = find_top(self._options.settings.root, "the gate")
            base = Base(str(self._options.gate), self._commit, top)
            revisions = BaseAndHead(base, self._context, _invocation(self._config))
            self._config.add_cleanup(revisions.close)
            comparison = Comparison(revisions, self._options.shard.holds)
            self._opened = _OpenComparison(revisions, comparison)
        return self._opened

    def _finish(self, session: pytest.Session) -> tuple[Compared, list[Finding]]:
        """Return the finished comparison, and a finding if the run has no contract at all."""
        revisions, comparison = self._open()
        paths = self._collection.arguments()
        files = self._collection.files
        if self._config.option.pyargs:  # only pytest knows which folders the names stand for
            folders: set[Path] = set()
            for file in files:
                folders.update(file.parents)
            paths = sorted(folder for folder in folders if session.isinitpath(folder)) + paths
        paths_at_base = self._paths_at_base(revisions)
        compared = comparison.finish(paths, paths_at_base, files, partial(self._kinds_at, session))
        if self._has_contracts:
            return compared, []
        if paths or paths_at_base or self._config.option.failuremap_gate:
            remedy = "Name the folder that holds the contracts."
            return compared, [_fails("there is nothing to judge", remedy)]
        # The gate comes from the configuration, and the user asked only for other tests.
        text = "these paths lie outside `failuremap_paths`, so no contract was judged"
        return compared, [Finding("warning", "", text)]

    def _paths_at_base(self, revisions: BaseAndHead) -> list[Path]:
        """List the paths that the same command would collect under the base's configuration.

        Without them, dropping a folder from the ini file would drop its contracts unseen.
        """
        config = self._config
        project = revisions.project
        has_arguments = config.args_source == pytest.Config.ArgsSource.ARGS
        if has_arguments and config.option.failuremap:  # the ini file has no say
            return []
        paths = project.paths("failuremap_paths")
        if config.option.failuremap and not paths:
            paths = revisions.test_paths() or [project.root]
        asked = argument_paths(config) if has_arguments else [config.invocation_params.dir]
        return overlap(asked, paths)

    def _kinds_at(self, session: pytest.Session, path: Path) -> Kinds:
        """Return every kind of the run, preferring those that apply to this file.

        pytest knows no conftest.py for a folder that is gone, so the file's own are not enough.
        """
        nearest = self._collection.kinds_at(session, path)
        by_name = {kind.kind: kind for kind in (*self._collection.kinds, *nearest)}
        return list(by_name.values())


class GatePlugin:
    """Gives the verdict, from the comparison and the results, and sets the exit code by it."""

    def __init__(
        self,
        config: pytest.Config,
        base: Base,
        context: Context,
        comparer: ComparePlugin,
        collector: ResultCollector,
    ) -> None:
        self._base = base
        self._context = context
        self._comparer = comparer
        self._collector = collector
        self._invocation = _invocation(config)
        self._has_asked_a_worker = False
        self._lost_workers = 0
        self._started = time.time()
        self._junit = _junit_path(config)

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        """Ask the first xdist worker to compare, by giving it the base's commit."""
        if not self._has_asked_a_worker:  # every worker collects the same, so one compares
            self._has_asked_a_worker = True
            node.workerinput[_XDIST_KEY] = self._base.commit

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        """Count an xdist worker that died, and take the comparison from the one that made it."""
        if error:
            self._lost_workers += 1
        sent = getattr(node, "workeroutput", {}).get(_XDIST_KEY)
        if sent:
            self._comparer.findings = [Finding(**fields) for fields in sent["findings"]]
            if sent["compared"]:
                self._comparer.compared = Compared.from_json(sent["compared"])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """Give the gate's verdict, and fail a run that would pass if the gate does not."""
        findings = [*self._findings_of_changes(), *self._findings_of_run()]
        findings.sort(key=lambda finding: (EFFECTS.index(finding.effect), finding.id))
        verdict = GateVerdict(self._base.ref, self._base.commit, findings)
        self._collector.gate = verdict
        # To collect nothing is fine for one shard. If no shard has a contract, a finding fails.
        if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            if verdict.passed:
                session.exitstatus = pytest.ExitCode.OK
            else:
                session.exitstatus = pytest.ExitCode.TESTS_FAILED

    @pytest.hookimpl(specname="pytest_sessionfinish", wrapper=True)
    def pytest_after_junit_is_written(self) -> Generator[None, None, None]:
        """Put a failed gate in the JUnit file, where every test may have passed."""
        yield
        verdict = self._collector.gate
        if self._junit and self._junit.is_file() and verdict and not verdict.passed:
            lines = [line for line, _ in verdict_lines(verdict)]
            with suppress(InputError):  # the exit code still says that it failed
                junit.add_failure(self._junit, "gate", lines[-1], "\n".join(lines))

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        verdict = self._collector.gate
        if verdict:
            terminalreporter.section("failuremap gate")
            for line, colour in verdict_lines(verdict):
                markup = {colour: True} if colour else {}
                terminalreporter.line(line, **markup)

    def _findings_of_changes(self) -> Iterator[Finding]:
        """Yield what has changed since the base, in the contracts and in what their checks used."""
        yield from self._comparer.findings or ()
        compared = self._comparer.compared
        if compared is None:
            return
        advice = WaiveAdvice(self._base, self._context, self._invocation, compared)
        try:
            with closing(GitTree(self._base)) as tree:
                root = self._context.settings.root
                reads = ReadsComparison(tree, self._base.top, root, self._started)
                yield from findings_of_changes(compared, self._collector.verdicts, reads, advice)
        except Exception as error:
            yield _unfinished(error)

    def _findings_of_run(self) -> Iterator[Finding]:
        """Yield what is wrong with the run itself: checks that failed, or that gave no result."""
        collector = self._collector
        if self._lost_workers:
            text = f"{plural(self._lost_workers, 'xdist worker')} died"
            yield _fails(text, "Find what ended it, and run again.")
        elif self._comparer.findings is None:
            yield _fails("the run ended before it was compared with the base", "Run it again.")
        if not collector.has_run:
            yield _fails("no check was run", "Mend any error above, and drop --collect-only.")
            return
        findings = list(findings_of_run(collector.verdicts))
        yield from findings
        lost = collector.lost
        if lost and not findings:
            text = f"{plural(len(lost), 'item')} gave no result, starting with {lost[0]}"
            yield _fails(text, "Find what stopped it, and run again.")


def _invocation(config: pytest.Config) -> Invocation:
    """Describe how pytest came by this run's configuration."""
    start = config.invocation_params.dir
    if config.args_source == pytest.Config.ArgsSource.ARGS:
        with suppress(ValueError):  # the paths are on different drives
            start = Path(os.path.commonpath(argument_paths(config)))
    named_file = config.inipath if config.getoption("inifilename") else None
    return Invocation(start, named_file, has_rootdir=bool(config.getoption("rootdir")))


def _junit_path(config: pytest.Config) -> Path | None:
    """Return where pytest writes its JUnit file. None if it writes none."""
    name = config.getoption("xmlpath", None)
    if not name:
        return None
    return absolute(os.path.expanduser(os.path.expandvars(name)))


def _fails(text: str, remedy: str) -> Finding:
    """Make a failing finding about the whole run, rather than one contract."""
    return Finding("fails", "", text, remedy)


def _unfinished(error: Exception) -> Finding:
    """Make the finding for an error that stopped the comparison."""
    is_foreseen = isinstance(error, InputError | HarnessError)
    reason = str(error) if is_foreseen else failure_from(error).message
    text = f"the comparison with the base did not finish: {reason}"
    return _fails(text, "Mend that, and run again.")
