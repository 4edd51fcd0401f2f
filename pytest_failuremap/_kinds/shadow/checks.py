"""Gives each check of a shadow contract its result, from what was played."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from pytest_failuremap._model.exhibits import Table
from pytest_failuremap._model.result import Result
from pytest_failuremap._model.text import clip, plural, tallied

from .failures import KIND_WIDTH, FailureWriter, describe_place
from .messages import Rows, diff_exhibits, fault_rows
from .play.criteria import compared_paths
from .play.plays import ShadowPlays
from .play.record import MoveSource, Occurrence, PlayRecord, first_occurrence
from .spec import NO_OP

# A tally has these even where their count is 0.
_ALWAYS_COUNTED = ("matched", "excused", "unchecked")
_MEND_FIRST = "Mend the failing scenarios and games first."
_IDLE = "a shadow that does nothing"


class ShadowChecks:
    """Judges a contract's checks, with a public method for each group of them.

    Most read the records of all the scenarios, games and traces. Reading a record plays it, if no
    other check has done so yet.
    """

    def __init__(self, plays: ShadowPlays) -> None:
        self._plays = plays
        self._spec = plays.spec
        self._writer = FailureWriter(plays)

    def played(self, source: MoveSource) -> Result:
        """Pass if the sides agreed throughout a scenario, game or trace. A known bug xfails it.

        The result carries a tally of the moves. No other check's does, so no move counts twice.
        """
        record = self._plays.record_of(source)
        _ = self._writer.formatter  # a misspelt `show` should not wait for a failure to be seen
        if record.failure:
            return replace(self._writer.of_play(record), tally=_tally_of(record))
        return replace(self._without_failure(record), tally=_tally_of(record))

    def invariant(self, label: str) -> Result:
        """Pass if an invariant held on every move of the canonical engine, and there was a move."""
        broken = first_occurrence(record.broken.get(label) for record in self._plays)
        if broken:
            return self._writer.of_occurrence(broken)
        moves = sum(record.accepted_moves for record in self._plays)
        if not moves:
            return self._never_reached("it was never tried, as the canonical engine made no move")
        message = f"held on {plural(moves, 'move')}"
        return Result("passed", message, status="held", measurements={"moves": moves})

    def hatch(self, name: str) -> Result:
        """Pass if a hatch excused some move, and its own code never failed."""
        faulty = first_occurrence(record.faulty_hatches.get(name) for record in self._plays)
        if faulty:
            return self._writer.of_occurrence(faulty)
        uses = {str(record.source): record.hatch_uses[name] for record in self._plays}
        total = sum(uses.values())
        compared = self._moves_compared()
        rows = [("reason", self._spec.hatches[name].reason)]
        figures = {"excused": total, "compared": compared}
        if not total:
            remedy = "Remove the hatch, or add a scenario that needs it."
            rows.append(("remedy", self._unless_failing(remedy, "They may need it.")))
            message = f"never needed: it excused none of {plural(compared, 'compared move')}"
            return Result("failed", message, rows, status="stale", measurements=figures)
        counts = [(title, f"{count:,}") for title, count in uses.items() if count]
        table = Table(f"Moves excused by {name}", ("Where", "Moves"), counts)
        message = f"excused {total:,} of {plural(compared, 'compared move')}"
        return Result("passed", message, rows, "needed", measurements=figures, exhibits=[table])

    def cover(self, name: str) -> Result:
        """Pass if a `must_cover` entry was true of some move on which the sides agreed."""
        # The games pass over an entry that cannot be loaded, so its InputError is raised here.
        self._plays.loader.function(self._spec.must_cover[name], "must_cover")
        faulty = first_occurrence(record.faulty_covers.get(name) for record in self._plays)
        if faulty:
            return self._writer.of_occurrence(faulty)
        met = sum(record.covered[name] for record in self._plays)
        rejected = sum(record.counts["rejected"] for record in self._plays)
        compared = self._moves_compared() + rejected
        figures = {"met": met, "compared": compared}
        if met:
            message = f"met by {met:,} of {plural(compared, 'compared move')}"
            return Result("passed", message, status="covered", measurements=figures)
        remedy = "Add a scenario that reaches it, or play more or longer games."
        if self._spec.traces:
            remedy = "Record a game that reaches it."
        rows = [("remedy", self._unless_failing(remedy, "Only moves that agree are counted."))]
        message = f"not covered: none of {plural(compared, 'compared move')} met it"
        return Result("failed", message, rows, "not-covered", measurements=figures)

    def known_bug(self, name: str) -> Result:
        """Pass if some move still meets a known bug, so that no entry outlives its bug."""
        faulty = first_occurrence(record.faulty_known_bugs.get(name) for record in self._plays)
        if faulty:
            return self._writer.of_occurrence(faulty)
        rows = [("reason", self._spec.known_bugs[name].reason)]
        example = first_occurrence(record.known_bugs.get(name) for record in self._plays)
        if example is None:
            remedy = "If the bug is mended, remove this entry, so that it cannot hide another."
            rows.append(("remedy", self._unless_failing(remedy, "They may end before it.")))
            return Result("failed", "no move meets this known bug", rows, "stale")
        assert example.fault is not None
        times = sum(record.known_bug_uses[name] for record in self._plays)
        return Result(
            "passed",
            f"still there, and met {plural(times, 'time')}: {example.fault.message}",
            rows + self._writer.brief_rows(example),
            "known-bug",
            measurements={"met": times},
            exhibits=diff_exhibits(example.fault),
        )

    def must_catch(self, label: str) -> Result:
        """Pass if a `must_catch` entry diverged on some move where the real shadow agreed."""
        who = self._spec.must_catch[label].text
        result = self._judge_wrong_shadow(label, who, self._plays.with_known_bad(label))
        if result.outcome == "passed":
            return replace(result, caught=label)
        return result

    def no_op(self) -> Result:
        """Pass if a shadow that does nothing is caught, which shows that the contract can fail.

        No hatch or known bug may excuse that shadow, and each of `fields` must have existed.
        """
        for hatch in self._spec.hatches:
            hidden = self._no_op_behind_hatch(hatch)
            if hidden:
                remedy = "Have the hatch `reconcile` only what it is for, or excuse fewer fields."
                return self._not_caught(f"the hatch {hatch} excuses {_IDLE}", hidden, remedy)
        for bug in self._spec.known_bugs:
            hidden = first_occurrence(
                record.known_bugs_that_hide_no_op.get(bug) for record in self._plays
            )
            if hidden:
                remedy = "Have its `when` say what the shadow gets wrong, and not only where."
                return self._not_caught(f"the known bug {bug} also fits {_IDLE}", hidden, remedy)
        result = self._judge_wrong_shadow(NO_OP, _IDLE, self._plays)
        if result.outcome == "passed":
            return self._absent_field() or result
        return result

    def _without_failure(self, record: PlayRecord) -> Result:
        """Judge a scenario, game or trace whose only faults, if any, were known bugs.

        It xfails for a known bug, fails if it had nothing to compare, and otherwise passes.
        """
        if record.known_bugs:
            name, occurrence = next(iter(record.known_bugs.items()))
            message = f"known bug {name}: {self._spec.known_bugs[name].reason}"
            return Result("xfailed", message, self._writer.brief_rows(occurrence), "known-bug")
        if record.source.type == "trace" and not (record.compared or record.counts["rejected"]):
            remedy = "Record a `result` or a `state` with each move."
            return _nothing_compared("no line gives a result or a state", [("remedy", remedy)])
        if not record.counts:
            return _nothing_compared("the game was over before its first move")
        by_precedence = ("excused", "matched", "rejected", "unchecked")
        statuses_met = [status for status in by_precedence if record.counts[status]]
        status = statuses_met[0]
        if record.source.type != "scenario":
            message = ", ".join(tallied(dict(record.counts.most_common())))
        elif record.hatch_uses:
            message = f"excused by {' and '.join(record.hatch_uses)}"
        else:
            message = status
        return Result("passed", message, status=status)

    def _judge_wrong_shadow(self, label: str, who: str, records: Iterable[PlayRecord]) -> Result:
        """Pass if a comparison caught a wrong shadow, or else say why none did.

        `label` is its key in the records, and `who` its name in messages.
        """
        caught = first_occurrence(record.caught.get(label) for record in records)
        if caught:
            assert caught.fault is not None
            message = f"caught in {describe_place(caught)}: {caught.fault.message}"
            rows = self._writer.move_rows(caught)
            return Result("passed", message, rows, "caught", exhibits=diff_exhibits(caught.fault))

        crashed = first_occurrence(record.crashed.get(label) for record in self._plays)
        if crashed:
            assert crashed.fault is not None
            message = f"no comparison caught it: {crashed.fault.message}"
            rows = [*self._writer.move_rows(crashed), *fault_rows(crashed.fault)]
            rows.append(("note", "An error is no catch. It must run, and give a wrong state."))
            return Result("failed", message, rows, "exception", cause=crashed.fault.error)

        excused = first_occurrence(record.taken_for_known_bug.get(label) for record in self._plays)
        if excused:
            assert excused.fault is not None
            why = f"{who} passes for the known bug {excused.fault.known_bugs[0]}"
            return self._not_caught(why, excused, "Narrow the `when` of that known bug.")

        compared = self._moves_compared()
        if not compared:
            return self._never_reached("the shadow agreed on no move")
        message = f"not caught: {who} passes on all of {plural(compared, 'compared move')}"
        remedy = self._unless_failing(
            "Compare more fields, narrow the hatches, or add a scenario that shows it.",
            "It is tried only on moves where the real shadow agrees.",
        )
        return Result("failed", message, [("remedy", remedy)], status="not-caught")

    def _not_caught(self, why: str, occurrence: Occurrence, remedy: str) -> Result:
        rows = [*self._writer.brief_rows(occurrence), ("remedy", remedy)]
        return Result("failed", f"not caught: {why}", rows, status="not-caught")

    def _no_op_behind_hatch(self, hatch: str) -> Occurrence | None:
        """Find a move on which a hatch would excuse a shadow that does nothing. None if none."""
        hidden = first_occurrence(
            record.hatches_that_hide_no_op.get(hatch) for record in self._plays
        )
        if hidden:
            return hidden
        # A hatch may excuse a move on which the real shadow did nothing. That counts against it
        # unless, on some other move, it was seen not to excuse a shadow that does nothing.
        if any(hatch in record.hatches_that_see_no_op for record in self._plays):
            return None
        return first_occurrence(
            record.hatches_with_idle_shadow.get(hatch) for record in self._plays
        )

    def _absent_field(self) -> Result | None:
        """Return a failure for a path of `fields` that never led to a value. None if all did.

        `hand.*.suit` is such a path if `hand` was empty on every compared move.
        """
        for field in compared_paths(self._spec, self._spec.fields):
            if not any(field in record.fields_found for record in self._plays):
                message = f"the field {field.text} exists on neither side, on any compared move"
                remedy = "Correct it, name its parent, or add a scenario in which it exists."
                return Result("failed", message, [("remedy", remedy)], status="no-such-field")
        return None

    def _never_reached(self, why: str) -> Result:
        """Fail a check that had no move to judge, and give the likeliest cause or remedy."""
        failure = self._first_failure()
        if failure and failure.fault:
            row = ("because", f"{describe_place(failure)}: {failure.fault.message}")
        elif any(record.known_bugs for record in self._plays):
            row = ("remedy", "A known bug spoils every move. Add a scenario that avoids it.")
        elif any(record.counts["rejected"] for record in self._plays):
            advice = "Both sides refused every move that they were given. Add one that is legal."
            row = ("remedy", advice)
        elif self._spec.traces:
            row = ("remedy", "Record a `result` or a `state` with each move.")
        else:
            row = ("remedy", "Add `scenarios` or `playouts`, with moves that are compared.")
        return _nothing_compared(why, [row])

    def _unless_failing(self, remedy: str, why_they_matter: str) -> str:
        """Return the remedy, or else advice to mend the failing games, which may be the cause."""
        if self._first_failure():
            return f"{_MEND_FIRST} {why_they_matter}"
        return remedy

    def _first_failure(self) -> Occurrence | None:
        return first_occurrence(record.failure for record in self._plays)

    def _moves_compared(self) -> int:
        return sum(record.compared for record in self._plays)


def _tally_of(record: PlayRecord) -> dict[str, int]:
    """Count a record's moves by what became of them: in all, and then for each kind of move."""
    tally = dict.fromkeys(_ALWAYS_COUNTED, 0) | record.counts
    for (kind, status), count in sorted(record.counts_by_kind.items()):
        label = f"{status} ({clip(kind, KIND_WIDTH)})"
        tally[label] = tally.get(label, 0) + count  # two long kinds may be clipped to one label
    return tally


def _nothing_compared(why: str, rows: Rows | None = None) -> Result:
    return Result("failed", f"compared nothing: {why}", rows or (), status="nothing-compared")
