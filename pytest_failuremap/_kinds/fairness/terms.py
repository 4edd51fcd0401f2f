"""All that the gate holds a fairness contract to, as JSON data. No code is run for it.

Code under test is held in them by its address, so that it may be edited. Known-bad code, `cleared`
and `seen` are held by a digest of their content, so that an edit shows.

Waivers are bound to these terms, so a key for a newer feature appears only where that is used.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pytest_failuremap._model.document import FieldPath
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.addresses import Address, address_of, module_source
from pytest_failuremap._project.context import Context
from pytest_failuremap._source.digests.javascript import js_fingerprint
from pytest_failuremap._source.digests.python import Module
from pytest_failuremap._source.digests.spelling import stable_dump
from pytest_failuremap._source.parsing import parse_expression

from .engine.rules.syntax import QUOTED
from .runs import trace_file
from .spec.code_ref import CodeRef
from .spec.player import UNDER_TEST, Player
from .spec.read import FairnessSpec
from .spec.rules import OwnRule
from .spec.sweep import Setup
from .traces.csv_file import TraceRows
from .traces.fields import FieldReader

_JUDGING_KEYS = ("bounds", "max_step", "large_move", "continuation", "tolerance", "rules")
# The limits that each flag column is worked out from.
_FLAG_LIMITS = {
    "large_move": ("large_move",),
    "continuation_limit_applies": ("severe_move",),
    "forbidden_continuation": ("severe_move", "continuation", "tolerance"),
}


def terms(spec: FairnessSpec, context: Context) -> dict[str, Any]:
    """Return the contract's terms, which `gate.py` compares between two revisions."""
    is_trace = spec.subject.is_trace
    count = spec.transitions
    if is_trace:
        count = sum(len(block.rows) for block in _blocks(spec.subject, context))
    runs = [_run(spec, setup, count) for setup in spec.setups]
    built_in = [name for name in spec.rule_names if name not in spec.rules]
    rules = {name: _rule(rule) for name, rule in spec.rules.items()}
    must_catch = {name: _content(spec, bad, context) for name, bad in spec.must_catch.items()}
    held = {
        "subject": _address(spec, spec.subject, context),
        "is_trace": is_trace,
        "transitions": count,
        "declares_transitions": is_trace and "transitions" in spec.document.data,
        "large_move": _large_move_share(spec.fixture),
        "runs": runs,
        "limit_params": _limit_params(spec),
        "judging_params": _judging_params(spec),
        "built_in": built_in,
        "rules": rules,
        "extremes": spec.extremes and not is_trace,
        "evidence": spec.evidence is not None,
        "must_catch": must_catch,
    }
    if spec.subject.form == "sequence":
        held["is_sequence"] = True
    if spec.player:
        held["player"] = _player(spec, spec.player, context)
    columns = _known_bad_columns(spec, context)
    if columns:
        held["must_catch_columns"] = columns
    return held


def judge_sites(spec: FairnessSpec, context: Context) -> dict[FieldPath, tuple[Path | None, str]]:
    """Return the file and name of the known-bad functions, `cleared` and `seen`, by their field."""
    return {
        code.at: (_file(spec, code, context), code.reference.name) for code in spec.judging_code
    }


def _player(spec: FairnessSpec, player: Player, context: Context) -> dict[str, Any]:
    """Return the player's terms.

    The physics are code under test, and free to change. What counts as cleared or seen belongs to
    the contract, so those functions are held by their content.
    """
    under_test = {}
    of_contract = {}
    for name, code in player.functions.items():
        if name in UNDER_TEST:
            under_test[name] = _address(spec, code, context)
        else:
            of_contract[name] = _content(spec, code, context)
    inputs = [json.dumps(given, sort_keys=True) for given in player.inputs]
    return {"under_test": under_test, "own": of_contract, "inputs": inputs}


def _player_amounts(spec: FairnessSpec) -> list[Any]:
    """Return the numbers that limit the player as they are written, with None for any left out."""
    written = spec.document.data.get("player", {})
    amounts = [written.get(key) for key in ("obstacles", "hold", "recovery")]
    return [*amounts, written.get("reaction", {}).get("ticks")]


def _limit_params(spec: FairnessSpec) -> list[str]:
    """Return the params whose bare name is a whole limit: `step` for `max_step: step`."""
    data = spec.document.data
    limits = [*data.get("bounds", ()), data.get("max_step"), *_player_amounts(spec)]
    names = {limit.strip() for limit in limits if isinstance(limit, str)}
    return sorted(names.intersection(spec.fixture.params))


def _judging_params(spec: FairnessSpec) -> list[str]:
    """Return the params that a limit or a rule reads, directly or through other params."""
    data = spec.document.data
    params = data.get("params", {})
    waiting = [data.get(key) for key in _JUDGING_KEYS]
    waiting += _player_amounts(spec)
    params_read: set[str] = set()
    while waiting:
        value = waiting.pop()
        if isinstance(value, str):
            # Neither quoted text nor `prev.FIELD` can read a param.
            words = re.findall(r"prev\s*\.\s*\w+|\w+", QUOTED.sub(" ", value))
            names = set(words).intersection(params) - params_read
            params_read |= names
            waiting += [params[name] for name in names]
        elif isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            waiting += value
    return sorted(params_read)


def _rule(rule: OwnRule) -> dict[str, Any]:
    """Return a rule's terms, which stay the same if it is reformatted or its weights are scaled."""
    held: dict[str, Any] = {key: _spelling(part.normal_form) for key, part in rule.parts.items()}
    if rule.shares:
        total = sum(rule.shares.values())
        held["shares"] = {key: f"{weight / total:.12g}" for key, weight in rule.shares.items()}
    return held


def _spelling(expression: str) -> str:
    """Spell an expression alike in every Python. The normal form's brackets vary between them."""
    return stable_dump(parse_expression(expression))


def _large_move_share(setup: Setup) -> float | None:
    """Return `large_move` as a share of `max_step`, or None if there is no such step."""
    step, large = setup.limits.max_step, setup.limits.large_move
    return round(large / step, 12) if step and large is not None else None


def _run(spec: FairnessSpec, setup: Setup, transitions: int) -> dict[str, Any]:
    """Return the terms of one setup: what its generator is given, and what the run is held to."""
    limits = _floats(setup.limits._asdict())
    rule_inputs = {name: _rule_inputs(rule, setup) for name, rule in spec.rules.items()}
    run = {
        "group": setup.group,
        "swept": sorted(setup.point),
        "inputs": _floats({"seed": setup.seed, **setup.params}),
        "start": None if setup.start is None else float(setup.start),
        "limits": limits,
        "rule_inputs": rule_inputs,
    }
    if spec.player:
        numbers = spec.player.limits[setup.group]._asdict()
        del numbers["max_states"]  # running out is a failure, so no value of it can hide one
        numbers["obstacles"] = numbers["obstacles"] or transitions
        run["player"] = numbers
    return run


def _rule_inputs(rule: OwnRule, setup: Setup) -> dict[str, Any]:
    """Return the params that a rule reads, and the limits behind each flag that it reads."""
    names = rule.names
    inputs = _floats({param: value for param, value in setup.params.items() if param in names})
    limits = _floats(setup.limits._asdict())
    for flag, keys in _FLAG_LIMITS.items():
        if flag in names or f"prev.{flag}" in names:
            inputs[flag] = [limits[key] for key in keys]
    return inputs


def _floats(numbers: dict[str, Any]) -> dict[str, Any]:
    """Turn each number into a float, so that 700 and 700.0 are the same terms."""
    floats = {}
    for name, value in numbers.items():
        floats[name] = None if value is None else float(value)
    return floats


def _address(spec: FairnessSpec, code: CodeRef, context: Context) -> Address:
    """Return where code under test lives. The terms have only that, so that edits are free."""
    reference = code.reference
    return address_of(context, _file(spec, code, context), reference.module, reference.name)


def _content(spec: FairnessSpec, code: CodeRef, context: Context) -> str:
    """Return a digest of a trace, or `"NAME DIGEST"` for a function with its file's helpers.

    If the function's file cannot be read, return its name as the contract writes it.
    """
    if code.is_trace:
        return _trace_digest(code, context)
    file = _file(spec, code, context)
    name = code.reference.name
    source = None if file is None else context.read_text(file)
    if file is None or source is None:
        return code.text
    under_test = [spec.subject]
    if spec.player and code.form == "player":
        under_test += [spec.player.functions[role] for role in UNDER_TEST]
    # Code under test in the same file is left out of the digest, so that it is free to change.
    free = {tested.reference.name for tested in under_test if _file(spec, tested, context) == file}
    if code.needs_node:
        return f"{name} {js_fingerprint(file, source, name, free)}"
    text = json.dumps(Module(source).fingerprint(name.partition(".")[0], free))
    return f"{name} {hashlib.sha256(text.encode()).hexdigest()}"


def _trace_digest(trace: CodeRef, context: Context) -> str:
    """Digest a trace's numbers in our `COLUMNS`, whatever their spelling or the columns' order."""
    digest = hashlib.sha256()
    for block in _blocks(trace, context):
        names = sorted(block.columns)
        for row in zip(*(block.columns[name] for name in names), strict=True):
            digest.update(repr((names, row)).encode())
    return digest.hexdigest()


def _known_bad_columns(spec: FairnessSpec, context: Context) -> dict[str, dict[str, str]]:
    """Digest each column beyond our `COLUMNS` that a rule or player reads in a known-bad trace.

    The result is keyed by the `must_catch` entry's name, and then by the field's.
    """
    by_trace = {}
    for name, trace in spec.must_catch.items():
        file = trace.reference.file
        if not (trace.is_trace and file and context.tree.is_file(file)):
            continue
        with contextlib.suppress(InputError):  # the checks will say what is wrong
            headings = FieldReader(spec, trace_file(trace, context)).headings
            if headings:
                by_trace[name] = _column_digests(trace, headings, context)
    return by_trace


def _column_digests(trace: CodeRef, headings: dict[str, str], context: Context) -> dict[str, str]:
    """Digest the text of some of a trace's further columns. `headings` has each field's column."""
    digests = {field: hashlib.sha256() for field in headings}
    for block in _blocks(trace, context):
        for field, digest in digests.items():
            cells = [cell.strip() for cell in block.further[headings[field]]]
            digest.update(json.dumps(cells).encode())
    return {field: digest.hexdigest() for field, digest in digests.items()}


def _file(spec: FairnessSpec, code: CodeRef, context: Context) -> Path | None:
    """Return the file that holds the code, or None if its module cannot be found."""
    module = code.reference.module
    folder = spec.document.path.parent
    return module_source(context, module, folder) if module else code.reference.file


def _blocks(trace: CodeRef, context: Context) -> Iterator[TraceRows]:
    """Yield as many of a trace's blocks as can be read. The checks report the rest."""
    if trace.reference.file and context.tree.is_file(trace.reference.file):
        with contextlib.suppress(InputError):
            yield from trace_file(trace, context).blocks()
