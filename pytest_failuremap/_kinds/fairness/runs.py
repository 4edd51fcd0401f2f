"""Gets and remembers what a contract's checks judge: seeded runs, searches and a player's games."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from pytest_failuremap._project.context import Context

from .engine.audit import OPENING, Keep
from .engine.blocks.moves import Limits
from .engine.lcg import scattered
from .engine.lead_up import list_draws
from .engine.observation import (
    GeneratorFault,
    Measurement,
    add_earlier_counts,
    blank_measurement,
    went_wrong,
)
from .engine.payloads import GeneratorJob, PlayerJob, ProbesJob, ReplaysJob, RunJob, SeededJob
from .engine.search_report import SearchReport, blank_report
from .jobs import ChildAnswer, Jobs
from .spec.code_ref import CodeRef
from .spec.read import FairnessSpec
from .spec.sweep import Setup
from .traces.audit import observe_trace
from .traces.csv_file import TraceFile

# Code with state in its module needs a process for each replay, so it gets only the first few.
_REPLAYS_IN_OWN_PROCESSES = 6


class FairnessRuns:
    """Makes one contract's runs, and caches those of the code or trace under test.

    `seeded_run` and `searched` cache. `observe`, `search` and `play` do the work afresh, and serve
    known-bad code too. All raise InputError if a file or Node is missing, or a trace is unreadable.
    """

    def __init__(self, spec: FairnessSpec, context: Context) -> None:
        self.spec = spec
        self.context = context
        self._jobs = Jobs(spec, context)
        self.uses = self._jobs.uses
        self._seeded_runs: dict[str, Measurement] = {}
        self._searched: dict[str, list[Measurement]] = {}
        # The setups that the check `determinism` runs again.
        self._repeated_groups = {setup.group for setup in spec.one_setup_per_params}

    def seeded_run(self, setup: Setup) -> Measurement:
        """Return the seeded run of a setup, which all of its rules share. It is made only once."""
        if setup.group not in self._seeded_runs:
            self._seeded_runs[setup.group] = self.observe(self.spec.subject, setup)
        return self._seeded_runs[setup.group]

    def searched(self, setup: Setup) -> list[Measurement]:
        """Return the searches over extreme draws in a setup. They are made only once."""
        if setup.group not in self._searched:
            searches = self.search(self.spec.subject, setup, self.seeded_run(setup))
            self._searched[setup.group] = list(searches)
        return self._searched[setup.group]

    def observe(
        self,
        subject: CodeRef,
        setup: Setup,
        *,
        until_caught: bool = False,
        transitions: int | None = None,
        hash_seed: int = 0,
        csv: Path | None = None,
    ) -> Measurement:
        """Make a fresh seeded run of the contract's subject or of known-bad code, or read a trace.

        `transitions` replaces the contract's count, `hash_seed` is that of the child's Python, and
        `csv` is a file to write the run to. With `until_caught`, code stops soon after it breaks a
        rule.
        """
        keep = self._what_to_keep(setup)
        if subject.is_trace:
            return self._read_trace(subject, keep, csv)
        job = SeededJob(
            **self._run_job(subject, setup, setup.limits, list(self.spec.rules)),
            mode="seeded",
            keep=keep,
            until_caught=until_caught,
            csv=str(csv or ""),
            runs=len(self.spec.setups),
        )
        if transitions:
            job["transitions"] = transitions
        if hash_seed == 0:  # a run with another hash seed is only a repeat, so it is not watched
            job["role"] = self._jobs.role_of(subject)
        return self._measure(subject, job, hash_seed)

    def search(
        self, subject: CodeRef, setup: Setup, seeded_run: Measurement
    ) -> Iterator[Measurement]:
        """Yield the measurement of each search over extreme draws.

        A generator is searched by probes, which are single calls. A sequence, and any rule that
        reads earlier records, needs replays of the whole run.
        """
        limits = setup.limits
        draws = seeded_run["rules"].get("draws")
        if draws and draws["first"]:
            # A wrong count of draws in the seeded run would end the search at its first probe.
            limits = limits._replace(draws=None)
        # Extreme draws are unequal on purpose, so `uniform` has nothing to say of them.
        rules = {name: rule for name, rule in self.spec.rules.items() if not rule.is_uniform}
        replayed = list(rules)
        if subject.form == "generator":
            replayed = [name for name, rule in rules.items() if rule.reads_earlier_records]
            probed = [name for name in rules if name not in replayed]
            probes = ProbesJob(**self._run_job(subject, setup, limits, probed), mode="probes")
            yield self._measure(subject, probes)
        if subject.form == "sequence" or replayed:
            replays = ReplaysJob(
                **self._run_job(subject, setup, limits, replayed),
                mode="replays",
                most_draws=seeded_run["most_draws"],
                replay=None,
            )
            yield self._replay(subject, replays)

    def play(self, setup: Setup, measured: Measurement, check: str) -> SearchReport:
        """Have the player try the course of the run `measured`, for `reachable` or `recovery`."""
        player = self.spec.player
        assert player is not None
        limits = player.limits[setup.group]
        course = measured["course"]
        roles = {name: self._jobs.role_of(code) for name, code in player.functions.items()}
        if measured is not self._seeded_runs.get(setup.group):
            # This is a known-bad course. With no way through it, the search visits every state,
            # and recording what the player's functions use would make that slow.
            roles = dict.fromkeys(roles, None)
        functions = {name: self._jobs.location_of(code) for name, code in player.functions.items()}
        job = PlayerJob(
            folder=self._jobs.working_folder,
            node=self._jobs.node_for(player.functions["start"]),
            functions=functions,
            roles=roles,
            course=course,
            params=setup.params,
            inputs=player.inputs,
            hold=limits.hold,
            reaction=limits.reaction,
            recovery=limits.recovery if check == "recovery" else None,
            max_states=limits.most_states(len(course)),
        )
        answer = self._jobs.run("player.task", job, player.functions.values())
        report: SearchReport | None = answer.report
        if report is None:
            message = f"the player {self._jobs.how_it_ended(answer)}"
            fault = GeneratorFault(status=answer.output.ending, message=message, details=[])
            report = blank_report(fault)
        answer.add_output_to(report["fault"])
        return report

    def _what_to_keep(self, setup: Setup) -> Keep:
        """Say what the check `determinism`, the player and the plots need of a setup's run."""
        player = self.spec.player
        is_repeated = setup.group in self._repeated_groups
        opening = OPENING if is_repeated else 0
        course = player.limits[setup.group].obstacles if player else 0
        return Keep(opening=opening, course=course, charts=not setup.point)

    def _read_trace(self, trace: CodeRef, keep: Keep, csv: Path | None) -> Measurement:
        """Measure a trace in this process, and write it to `csv` in our own form if asked."""
        self._jobs.require_file(trace)
        with contextlib.ExitStack() as stack:
            stream = None
            if csv:
                stream = stack.enter_context(open(csv, "wb"))
            measured = observe_trace(self.spec, trace_file(trace, self.context), keep, stream)
        measured["source_file"] = str(trace.reference.file)
        return measured

    def _replay(self, subject: CodeRef, job: ReplaysJob) -> Measurement:
        """Make all the replays in one process. If they cannot be trusted, redo some one by one.

        State in a global outlives a replay. So if a replay went wrong, or the code was seen to keep
        such state, the result is thrown away. The replay that went wrong and the first few are then
        each made in a fresh process, and only those count.
        """
        measured = self._measure(subject, job)
        is_in_doubt = went_wrong(measured) or measured["keeps_state"]
        # No counts means that the child died or hung, or failed before its first transition.
        if not measured["counts"] or not is_in_doubt:
            return measured
        numbers = list(range(_REPLAYS_IN_OWN_PROCESSES))
        if went_wrong(measured):
            numbers.insert(0, measured["last_replay"])
        total = blank_measurement()
        for number in dict.fromkeys(numbers):
            alone: ReplaysJob = {**job, "replay": number}
            total = add_earlier_counts(total, self._measure(subject, alone))
            if went_wrong(total):
                break
        return total

    def _run_job(
        self, subject: CodeRef, setup: Setup, limits: Limits, rule_names: Sequence[str]
    ) -> RunJob:
        """Fill in the part of a job that is the same in every mode."""
        return RunJob(
            generator=self._jobs.location_of(subject),
            is_sequence=subject.form == "sequence",
            seed=_first_state(subject, setup),
            start=setup.start,
            params=setup.params,
            fields=self.spec.fields,
            given_names=self.spec.given_names,
            has_player=self.spec.player is not None,
            role=None,
            folder=self._jobs.working_folder,
            node=self._jobs.node_for(subject),
            limits=limits,
            rules={name: self.spec.rules[name].texts for name in rule_names},
            transitions=self.spec.transitions,
        )

    def _measure(self, subject: CodeRef, job: GeneratorJob, hash_seed: int = 0) -> Measurement:
        """Run a job in a child. If the child dies or hangs, the measurement has only a fault."""
        answer = self._jobs.run("task", job, [subject], hash_seed)
        measured: Measurement | None = answer.report
        if measured is None:
            measured = blank_measurement(self._fault_of_unfinished(subject, job, answer))
        answer.add_output_to(measured["fault"])
        return measured

    def _fault_of_unfinished(
        self, subject: CodeRef, job: GeneratorJob, answer: ChildAnswer
    ) -> GeneratorFault:
        """Say how far a child got before it died or hung."""
        progress = answer.last_event
        details = []
        script = progress.get("script")
        if answer.output.ending == "timeout" and script:
            details.append(("draws", list_draws(script)))
        if job["mode"] != "seeded":
            when = "on extreme draws"
        elif "calls" in progress:
            when = f"at or after transition {progress['calls'] + 1}"
        else:
            when = "while loading or soon after,"
        message = f"{when} the {subject.form} {self._jobs.how_it_ended(answer)}"
        return GeneratorFault(status=answer.output.ending, message=message, details=details)


def _first_state(subject: CodeRef, setup: Setup) -> int:
    """Return the state at which the LCG starts: the seed, or for a swept sequence a scattered one.

    Neighbouring states give nearly the same first draw, with which a sequence may choose its whole
    world.
    """
    if subject.form == "sequence" and "seed" in setup.point:
        return scattered(setup.seed)
    return setup.seed


def trace_file(subject: CodeRef, context: Context) -> TraceFile:
    """Return the reader of a trace, which opens it in the context's tree of files."""
    path = subject.reference.file
    assert path is not None
    return TraceFile(lambda: context.tree.open(path), context.show(path))
