"""All that the gate holds a fairness contract to, as JSON data. No code is run for it."""

from __future__ import annotations

import hashlib
import posixpath
from pathlib import Path
from typing import Any

from ..._core.context import Context
from ..._core.errors import InputError
from .fingerprints import fingerprint
from .runs import trace_file
from .setups import Setup
from .spec import Spec, Subject

_FLAG_LIMITS = {
    "large_move": ("large_move",),
    "continuation_limit_applies": ("severe_move",),
    "forbidden_continuation": ("severe_move", "continuation", "tolerance"),
}


def terms(spec: Spec, context: Context) -> dict[str, Any]:
    data, is_trace = spec.document.data, spec.subject.is_trace
    subject = _subject(spec, spec.subject, context)
    limits = [*data.get("bounds", ()), data.get("max_step")]
    return {
        "subject": subject,
        "transitions": subject["transitions"] if is_trace else spec.transitions,
        "declares_transitions": is_trace and "transitions" in data,
        "large_move": _share_of_step(spec.fixture),
        "runs": [_run(spec, setup) for setup in spec.setups],
        "limit_params": sorted(
            {t.strip() for t in limits if isinstance(t, str)} & {*spec.fixture.params}
        ),
        "built_in": [name for name in spec.rule_names if name not in spec.rules],
        "rules": {
            name: {key: expression.normal_form for key, expression in rule.items()}
            for name, rule in spec.rules.items()
        },
        "extremes": spec.extremes and not is_trace,
        "evidence": spec.evidence is not None,
        "must_catch": {name: _subject(spec, bad, context) for name, bad in spec.must_catch.items()},
    }


def _share_of_step(setup: Setup) -> float | None:
    step, large = setup.limits.max_step, setup.limits.large_move
    return round(large / step, 12) if step and large is not None else None


def _run(spec: Spec, setup: Setup) -> dict[str, Any]:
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


def _subject(spec: Spec, subject: Subject, context: Context) -> dict[str, Any]:
    """Known by its name and by its content, so that either may change while the other stays."""
    reference = subject.reference
    target = subject.text.strip().removesuffix(reference.name).rstrip(":").replace("\\", "/")
    known = {"target": posixpath.normpath(target), "name": reference.name}
    if subject.is_trace:
        return {**known, **_trace(subject, context)}
    file = _file(spec, subject, context)
    source = None if file is None else context.read_text(file)
    if source is None:
        return {**known, "digest": None}
    shares_file = subject is not spec.subject and file == _file(spec, spec.subject, context)
    digest = fingerprint(
        source,
        reference.name,
        is_python=not subject.needs_node,
        without=spec.subject.reference.name if shares_file else "",
    )
    return {**known, "digest": digest}


def _file(spec: Spec, subject: Subject, context: Context) -> Path | None:
    module = subject.reference.module
    if not module:
        return subject.reference.file
    beside = spec.document.path.parent.joinpath(*module.split("."))
    return context.module_file(module) or beside.with_suffix(".py")


def _trace(subject: Subject, context: Context) -> dict[str, Any]:
    digest, count, path = hashlib.sha256(), 0, subject.reference.file
    if path is None or not context.tree.is_file(path):
        return {"digest": None, "transitions": 0}
    try:
        for record in trace_file(subject, context).records():
            digest.update(repr(sorted(record.cells.items())).encode())
            count += 1
    except InputError:  # the checks will say what is wrong with it
        return {"digest": None, "transitions": count}
    return {"digest": digest.hexdigest(), "transitions": count}
