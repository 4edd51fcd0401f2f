"""The gate inside pytest. Contracts are compared where they are collected, since only there are
all kinds known, and the verdict is given where the results are gathered."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import pytest

from .._contracts.catalog import Kinds
from .._contracts.contract import Contract
from .._contracts.plan import failure_from
from .._files.access import absolute
from .._gate.comparison import Comparison
from .._gate.findings import findings_of_changes, findings_of_run
from .._gate.revisions import BaseAndHead
from .._git.commands import find_top
from .._git.merge_base import Base, find_base
from .._model.errors import HarnessError, InputError
from .._model.gate_result import Finding, GateVerdict
from .._model.text import clip, one_line, plural
from .collection import Collection, overlap
from .options import Options
from .results import ResultCollector

_KEY = "failuremap_gate"
_SHOWN = {"fails": 50, "waived": 50, "good": 10}
_COLOURS = {"fails": "red", "waived": "yellow", "good": "green"}


def gate_plugins(
    config: pytest.Config,
    options: Options,
    collection: Collection,
    gathering: ResultCollector | None,
) -> list[object]:
    """Raises InputError, before anything has run, for a gate that cannot be kept."""
    assert options.gate
    if gathering is None:
        given = getattr(config, "workerinput", {}).get(_KEY)
        return [Comparing(config, options, collection, given)] if given else []
    place = "--failuremap-gate" if config.option.failuremap_gate else "failuremap_gate"
    if options.settings.isolation == "none":
        problem = "with isolation `none`, which --pdb implies, a repair could alter the verdict"
        raise InputError(problem, "Choose another level, or drop the gate.", place=place)
    if config.getoption("forked", False):
        problem = "the gate does not run under pytest-forked, which can lose an item's result"
        raise InputError(problem, "Drop --forked: cases are isolated already.", place=place)
    base = find_base(options.settings.root, options.gate, place)
    comparing = Comparing(config, options, collection, base.commit)
    return [comparing, Gating(base, comparing, gathering)]


class Comparing:
    """Does its work during collection, before any contract's code can have touched a file."""

    def __init__(
        self, config: pytest.Config, options: Options, collection: Collection, commit: str
    ) -> None:
        self.findings: list[Finding] | None = None
        self._config = config
        self._options = options
        self._collection = collection
        self._commit = commit
        self._started: tuple[BaseAndHead, Comparison] | None = None
        self._error: Exception | None = None
        self._has_contracts = False
        collection.watchers.append(self._see)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        try:
            if self._error:
                raise self._error
            self.findings = self._compare(session)
        except Exception as error:
            self.findings = [_unfinished(error)]
        finally:
            if self._started:
                self._started[0].close()
        if hasattr(self._config, "workeroutput"):
            self._config.workeroutput[_KEY] = json.dumps(list(map(asdict, self.findings)))

    def _see(self, contract: Contract) -> None:
        self._has_contracts = True
        try:
            if not self._error:
                self._start()[1].see(contract)
        except Exception as error:  # a collection error would stop the checks from running
            self._error = error

    def _start(self) -> tuple[BaseAndHead, Comparison]:
        if self._started is None:
            settings, ref = self._options.settings, str(self._options.gate)
            base = Base(ref, self._commit, find_top(settings.root, "the gate"))
            revisions = BaseAndHead(base, settings)
            self._config.add_cleanup(revisions.close)
            self._started = revisions, Comparison(revisions, self._options.shard.holds)
        return self._started

    def _compare(self, session: pytest.Session) -> list[Finding]:
        revisions, comparison = self._start()
        paths = self._collection.arguments()
        if self._config.option.pyargs:  # only pytest knows which folders the names stand for
            folders = {folder for file in self._collection.files for folder in file.parents}
            paths = sorted(filter(session.isinitpath, folders)) + paths
        differences = comparison.differences(
            [*paths, *self._paths_at_base(revisions)],
            self._collection.files,
            partial(self._kinds_at, session),
        )
        usual = self._options.paths or [absolute("cases")]
        findings = list(findings_of_changes(differences, revisions, paths, usual))
        if not self._has_contracts:
            remedy = "Name the folder that holds the contracts."
            findings.append(Finding("fails", "", "there is nothing to judge", remedy))
        return findings

    def _paths_at_base(self, revisions: BaseAndHead) -> list[Path]:
        """What the same command collected there, so that narrowing the ini file hides nothing."""
        config, project = self._config, revisions.project
        has_arguments = config.args_source == pytest.Config.ArgsSource.ARGS
        if has_arguments and config.option.failuremap:
            return []
        paths = project.paths("failuremap_paths")
        if config.option.failuremap and not paths:
            paths = revisions.test_paths() or [project.root]
        asked = self._collection.given_paths() if has_arguments else [config.invocation_params.dir]
        return overlap(asked, paths)

    def _kinds_at(self, session: pytest.Session, path: Path) -> Kinds:
        """pytest knows no conftest.py for a folder that is gone, so any kind of the run will do."""
        nearest = self._collection.kinds_at(session, path)
        return list({kind.kind: kind for kind in (*self._collection.kinds, *nearest)}.values())


class Gating:
    def __init__(self, base: Base, comparing: Comparing, gathering: ResultCollector) -> None:
        self._base = base
        self._comparing = comparing
        self._gathering = gathering
        self._has_asked = False
        self._from_worker: list[Finding] | None = None
        self._lost_workers = 0

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        if not self._has_asked:  # every worker collects the same, so one compares
            self._has_asked = True
            node.workerinput[_KEY] = self._base.commit

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any, error: object) -> None:
        self._lost_workers += bool(error)
        if _KEY in getattr(node, "workeroutput", ()):
            self._from_worker = [Finding(**each) for each in json.loads(node.workeroutput[_KEY])]

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        findings = sorted(self._findings(), key=lambda f: (list(_SHOWN).index(f.effect), f.id))
        verdict = self._gathering.gate = GateVerdict(self._base.ref, self._base.commit, findings)
        # A shard may be empty, and the gate has seen to it that the whole is not.
        if session.exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED):
            passed, failed = pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED
            session.exitstatus = passed if verdict.passed else failed

    @pytest.hookimpl(trylast=True)
    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if verdict := self._gathering.gate:
            terminalreporter.section("failuremap gate")
            for line, colour in _lines(verdict):
                terminalreporter.line(one_line(line), **({colour: True} if colour else {}))

    def _findings(self) -> Iterator[Finding]:
        fails, gathering = partial(Finding, "fails", ""), self._gathering
        compared = self._from_worker if self._has_asked else self._comparing.findings
        yield from compared or ()
        if self._lost_workers:
            text = f"{plural(self._lost_workers, 'xdist worker')} died"
            yield fails(text, "Find what ended it, and run again.")
        elif compared is None:
            yield fails("the run ended before it was compared with the base", "Run it again.")
        if not gathering.has_run:
            yield fails("no check was run", "Mend any error above, and drop --collect-only.")
            return
        of_run = list(findings_of_run(gathering.verdicts))
        yield from of_run
        if gathering.lost and not of_run:
            text = (
                f"{plural(len(gathering.lost), 'item')} gave no result, first {gathering.lost[0]}"
            )
            yield fails(text, "Find what stopped it, and run again.")


def _unfinished(error: Exception) -> Finding:
    said = str(error) if isinstance(error, InputError | HarnessError) else None
    text = f"the comparison with the base did not finish: {said or failure_from(error).message}"
    return Finding("fails", "", text, "Mend that, and run again.")


def _lines(verdict: GateVerdict) -> Iterator[tuple[str, str]]:
    for effect, most in _SHOWN.items():
        findings = [finding for finding in verdict.findings if finding.effect == effect]
        yield from _listed(findings[:most])
        if len(findings) > most:
            yield f"{effect:<7} ... and {len(findings) - most:,} more", _COLOURS[effect]
    against = f"against {verdict.ref} (merge base {verdict.base[:10]})"
    failing = sum(finding.effect == "fails" for finding in verdict.findings)
    waived = len({finding.id for finding in verdict.findings if finding.effect == "waived"})
    if failing:
        yield f"The gate failed {against}, for {plural(failing, 'reason')}.", "red"
    else:
        but = f", with {plural(waived, 'waiver')}" if waived else ""
        yield f"The gate passed {against}{but}.", "yellow" if waived else "green"


def _listed(findings: Sequence[Finding]) -> Iterator[tuple[str, str]]:
    """A remedy that several findings in a row share is given once, after them."""
    for (effect, remedy), group in groupby(findings, lambda f: (f.effect, f.remedy)):
        for finding in group:
            text = f"{finding.id}: {finding.text}" if finding.id else finding.text
            yield f"{effect:<7} {clip(text, 400)}", _COLOURS[effect]
        if remedy:
            yield f"        {'reason' if effect == 'waived' else 'remedy'}: {remedy}", ""
