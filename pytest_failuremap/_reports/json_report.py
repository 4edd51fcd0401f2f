"""The JSON report: writing it, and reading it back."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from pytest_failuremap._documents.reading import REPORT_FORMAT
from pytest_failuremap._documents.validation import Validator, load_schema, refuse_newer_version
from pytest_failuremap._files.access import decode, unreadable
from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._model.exhibits import exhibit_from_json, exhibit_to_json
from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._model.result import result_from_json, result_to_json
from pytest_failuremap._model.verdict import ContractInfo, Verdict
from pytest_failuremap._project.shard import Shard

from .report import Report, Scope

VERSION = 1
SCHEMA_PATH = Path(__file__).with_name("report.schema.json")

_HEADING_FIELDS = ("id", "kind", "path", "line", "title", "category", "family")
# The keys for which the schema lists the values that are allowed.
_ENUMERATED = frozenset({"state", "outcome", "standing", "type", "style"})
_MAKE_ONE = "Give a file that pytest wrote with --failuremap-report=PATH.json."


def render(report: Report) -> Iterator[str]:
    """Yield the JSON in pieces. A contract to a line keeps it small and quick to write."""
    # The object is left open, so that the contracts can follow one at a time.
    yield _dumps(_head(report), indent=2).removesuffix("\n}")
    yield ',\n  "contracts": ['
    separator = ""
    for verdict in report.verdicts:
        yield f"{separator}\n    {_dumps(contract_to_json(verdict))}"
        separator = ","
    yield "\n  ]\n}\n"


def _dumps(data: Any, indent: int | None = None) -> str:
    """Write JSON that is safe to print in a CI log, where `##[` would start a command."""
    return json.dumps(data, indent=indent).replace("##[", "##\\u005b")


def _head(report: Report) -> dict[str, Any]:
    """Give all of the report but its contracts."""
    return {
        "format": REPORT_FORMAT,
        "version": VERSION,
        "status": report.status,
        "reasons": report.reasons,
        "summary": {"contracts": report.states, "checks": report.outcomes},
        "scope": asdict(report.scope),
        "run": {
            "shard": report.shard._asdict(),
            "corpus": report.corpus,
            "passed_over": report.passed_over,
            "isolation": report.isolation,
            "faults": report.faults,
            "omissions": report.omissions,
            "other_failures": report.other_failures,
        },
        "timings": {"started": report.started, "seconds": report.seconds},
        "gate": _gate_to_json(report),
    }


def _gate_to_json(report: Report) -> dict[str, Any] | None:
    if report.gate is None:
        return None
    return {
        "ref": report.gate.ref,
        "base": report.gate.base,
        "passed": report.gate.passed,
        "findings": [asdict(finding) for finding in report.findings()],
    }


def contract_to_json(verdict: Verdict) -> dict[str, Any]:
    """Give one entry of `contracts`. The HTML page embeds the same data."""
    info = verdict.info
    data = {name: getattr(info, name) for name in _HEADING_FIELDS}
    data["state"] = verdict.state
    data["tally"] = verdict.tally
    data["checks"] = [_check_to_json(verdict, check_id) for check_id in info.check_ids]
    data["exhibits"] = [exhibit_to_json(exhibit) for exhibit in info.exhibits]
    return data


def _check_to_json(verdict: Verdict, check_id: CheckId) -> dict[str, Any]:
    """Give a check's id and its result as one object."""
    data = {name: value for name, value in check_id._asdict().items() if value is not None}
    result = verdict.results.get(check_id)
    if result:
        data.update(result_to_json(result))
    else:
        data["outcome"] = "not-run"
    # Someone's own kind may give the values themselves, and the schema promises text.
    for name in ("actual", "expected"):
        if name in data:
            data[name] = str(data[name])
    return data


def is_report(path: Path) -> bool:
    """Tell from its first bytes whether a file is a JSON report."""
    try:
        with path.open("rb") as stream:
            return f'"format": "{REPORT_FORMAT}"'.encode() in stream.read(100)
    except OSError:
        return False


def read_reports(paths: Iterable[Path]) -> list[tuple[str, Report]]:
    """Read reports, each with its name. Status, states and counts are worked out afresh."""
    validator = Validator(load_schema(SCHEMA_PATH))
    return [(str(path), _read(path, validator)) for path in paths]


def _read(path: Path, validator: Validator) -> Report:
    try:
        return _from_json(_validated(_document(path), validator))
    except RecursionError:
        raise InputError("this is nested too deeply", _MAKE_ONE, place=str(path)) from None


def _validated(document: Document, validator: Validator) -> Any:
    """Check a report against the schema, and give its data.

    jsonschema takes milliseconds a contract, so it is first shown only one of each shape.
    That reads 500 contracts of a few shapes about nine times as fast.
    """
    contracts = document.data.get("contracts")
    if isinstance(contracts, list):
        by_shape = {_shape(contract): contract for contract in contracts}
        sample = replace(document, data={**document.data, "contracts": list(by_shape.values())})
        with suppress(InputError):  # raised again below, with the true place
            # Another document comes back if a value had to be given another type.
            if validator.validate(sample) is sample:
                return document.data
    return validator.validate(document).data


def _shape(value: Any, key: str = "") -> Hashable:
    """Reduce a contract, or a part of one, to all that the schema asks about it.

    Two values of one shape are both valid or both invalid. `key` is the name that a part is under.
    """
    if isinstance(value, str):
        return value if key in _ENUMERATED else str
    if isinstance(value, dict):
        return tuple([(name, _shape(part, name)) for name, part in value.items()])
    if isinstance(value, list):
        # Within a contract, the schema tells no lengths above 2 apart.
        length = min(len(value), 3)
        return length, frozenset(_shape(item) for item in value)
    if isinstance(value, int | float):
        # It asks only whether a number is whole, as 2.0 is, and whether it is negative.
        return type(value).__name__, value % 1 == 0, value < 0
    return None


def _document(path: Path) -> Document:
    """Parse a file, and refuse it unless it says that it is a report of a known version."""
    try:
        data = json.loads(decode(path.read_bytes(), str(path)), parse_constant=_refuse_constant)
    except OSError as error:
        raise unreadable(str(path), error) from None
    except ValueError as error:
        raise InputError(f"this is not JSON: {error}", _MAKE_ONE, place=str(path)) from None
    if not isinstance(data, dict) or data.get("format") != REPORT_FORMAT:
        raise InputError("this is not a report", _MAKE_ONE, place=str(path))
    document = Document(data, path, str(path))
    refuse_newer_version(document)
    return document


def _refuse_constant(word: str) -> None:
    """Refuse `NaN` and `Infinity`, which Python's parser would otherwise take."""
    raise ValueError(f"{word} is not a number")


def _from_json(data: Mapping[str, Any]) -> Report:
    run = data["run"]
    return Report(
        verdicts=[_verdict_from_json(contract) for contract in data["contracts"]],
        gate=_gate_from_json(data["gate"]),
        scope=_scope_from_json(data["scope"]),
        # The schema takes 2.0 for an integer.
        shard=Shard(int(run["shard"]["number"]), int(run["shard"]["of"])),
        corpus=run["corpus"],
        isolation=run["isolation"],
        passed_over=run["passed_over"],
        faults=run["faults"],
        omissions=run["omissions"],
        other_failures=run["other_failures"],
        started=data["timings"]["started"],
        seconds=data["timings"]["seconds"],
    )


def _gate_from_json(data: Mapping[str, Any] | None) -> GateVerdict | None:
    if data is None:
        return None
    findings = [Finding(**finding) for finding in data["findings"]]
    return GateVerdict(data["ref"], data["base"], findings)


def _scope_from_json(data: Mapping[str, Any]) -> Scope:
    fields = dict(data)
    for name, value in data.items():
        if isinstance(value, list):
            fields[name] = tuple(value)
    return Scope(**fields)


def _verdict_from_json(data: Mapping[str, Any]) -> Verdict:
    check_ids = []
    results = {}
    for check in data["checks"]:
        check_id = CheckId(check["group"], check["name"], check["label"], check.get("standing"))
        check_ids.append(check_id)
        if check["outcome"] != "not-run":
            fields = {name: value for name, value in check.items() if name not in CheckId._fields}
            results[check_id] = result_from_json(fields)
    exhibits = [exhibit_from_json(exhibit) for exhibit in data["exhibits"]]
    heading = {name: data[name] for name in _HEADING_FIELDS}
    return Verdict(ContractInfo(**heading, check_ids=check_ids, exhibits=exhibits), results)
