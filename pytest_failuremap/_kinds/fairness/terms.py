"""All that the gate holds a fairness contract to, as JSON data. No code is run for it."""

from __future__ import annotations

import ast
import contextlib
import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ..._model.errors import InputError
from ..._node.fingerprint import js_fingerprint
from ..._project.addresses import Address, address_of, module_source
from ..._project.context import Context
from ..._source.fingerprint import Module, stable_dump
from .runs import trace_file
from .spec.read import FairnessSpec, GeneratorRef
from .spec.sweep import Setup
from .traces.csv_file import Block

_JUDGING_KEYS = ("bounds", "max_step", "large_move", "continuation", "tolerance", "rules")
_FLAG_LIMITS = {
    "large_move": ("large_move",),
    "continuation_limit_applies": ("severe_move",),
    "forbidden_continuation": ("severe_move", "continuation", "tolerance"),
}


def terms(spec: FairnessSpec, context: Context) -> dict[str, Any]:
    data, is_trace = spec.document.data, spec.subject.is_trace
    count = spec.transitions
    if is_trace:
        count = sum(len(block.rows) for block in _blocks(spec.subject, context))
    limits = [*data.get("bounds", ()), data.get("max_step")]
    return {
        "subject": _subject(spec, context),
        "is_trace": is_trace,
        "transitions": count,
        "declares_transitions": is_trace and "transitions" in data,
        "large_move": _share_of_step(spec.fixture),
        "runs": [_run(spec, setup) for setup in spec.setups],
        "limit_params": sorted(
            {t.strip() for t in limits if isinstance(t, str)} & {*spec.fixture.params}
        ),
        "judging_params": _judging_params(spec),
        "built_in": [name for name in spec.rule_names if name not in spec.rules],
        "rules": {
            name: {key: _spelling(expression.normal_form) for key, expression in rule.items()}
            for name, rule in spec.rules.items()
        },
        "extremes": spec.extremes and not is_trace,
        "evidence": spec.evidence is not None,
        "must_catch": {
            name: _known_bad(spec, bad, context) for name, bad in spec.must_catch.items()
        },
    }


def _judging_params(spec: FairnessSpec) -> list[str]:
    """Those that a limit or a rule reads, directly or through others."""
    data = spec.document.data
    params = data.get("params", {})
    waiting = [data.get(key) for key in _JUDGING_KEYS]
    found: set[str] = set()
    while waiting:
        if isinstance(value := waiting.pop(), str):
            names = {*re.findall(r"\w+", value)}.intersection(params) - found
            found |= names
            waiting += map(params.get, names)
        elif isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
    return sorted(found)


def _spelling(expression: str) -> str:
    """The normal form's brackets vary between Pythons, and waivers are bound to this."""
    return stable_dump(ast.parse(expression, mode="eval").body)


def _share_of_step(setup: Setup) -> float | None:
    step, large = setup.limits.max_step, setup.limits.large_move
    return round(large / step, 12) if step and large is not None else None


def _run(spec: FairnessSpec, setup: Setup) -> dict[str, Any]:
    limits = _floats(setup.limits._asdict())
    rule_inputs = {}
    for name, rule in spec.rules.items():
        names = set[str]().union(*(expression.names for expression in rule.values()))
        inputs = _floats({param: v for param, v in setup.params.items() if param in names})
        flags = {flag: [limits[key] for key in _FLAG_LIMITS[flag]] for flag in _FLAG_LIMITS}
        rule_inputs[name] = inputs | {flag: flags[flag] for flag in flags if flag in names}
    return {
        "group": setup.group,
        "swept": sorted(setup.point),
        "inputs": _floats({"seed": setup.seed, **setup.params}),
        "start": None if setup.start is None else float(setup.start),
        "limits": limits,
        "rule_inputs": rule_inputs,
    }


def _floats(numbers: dict[str, Any]) -> dict[str, Any]:
    """So that 700 and 700.0 are the same terms."""
    return {name: None if value is None else float(value) for name, value in numbers.items()}


def _subject(spec: FairnessSpec, context: Context) -> Address:
    """The code under test is free to change, so only where it lives is held."""
    reference = spec.subject.reference
    return address_of(context, _file(spec, spec.subject, context), reference.module, reference.name)


def _known_bad(spec: FairnessSpec, bad: GeneratorRef, context: Context) -> str:
    """Held by its content, wherever it lives. If that cannot be read, by its name."""
    if bad.is_trace:
        digest = hashlib.sha256()
        for block in _blocks(bad, context):
            names = sorted(block.columns)
            for row in zip(*map(block.columns.__getitem__, names), strict=True):
                digest.update(repr((names, row)).encode())
        return digest.hexdigest()
    file, name = _file(spec, bad, context), bad.reference.name
    source = None if file is None else context.read_text(file)
    if source is None:
        return bad.text
    shares_file = file == _file(spec, spec.subject, context)
    without = spec.subject.reference.name if shares_file else ""
    if bad.needs_node:
        return f"{name} {js_fingerprint(source, name, {without})}"
    text = json.dumps(Module(source).fingerprint(name.partition(".")[0], {without}))
    return f"{name} {hashlib.sha256(text.encode()).hexdigest()}"


def _file(spec: FairnessSpec, subject: GeneratorRef, context: Context) -> Path | None:
    module = subject.reference.module
    folder = spec.document.path.parent
    return module_source(context, module, folder) if module else subject.reference.file


def _blocks(trace: GeneratorRef, context: Context) -> Iterator[Block]:
    """As many as can be read. The checks will say what is wrong with the rest."""
    if trace.reference.file and context.tree.is_file(trace.reference.file):
        with contextlib.suppress(InputError):
            yield from trace_file(trace, context).blocks()
