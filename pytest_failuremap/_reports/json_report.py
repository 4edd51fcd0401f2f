"""The JSON report: writing it, and reading it back."""

from __future__ import annotations

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from .._documents.reading import REPORT_FORMAT
from .._documents.validation import Validator, load_schema, refuse_newer_version
from .._files.access import decode, unreadable
from .._model.check_id import CheckId
from .._model.document import Document
from .._model.errors import InputError
from .._model.exhibits import exhibit_from_json, exhibit_to_json
from .._model.gate_result import Finding, GateVerdict
from .._model.result import result_from_json, result_to_json
from .._model.verdict import ContractInfo, Verdict
from .._project.shard import Shard
from .report import Report, Scope

VERSION = 1
SCHEMA_PATH = Path(__file__).with_name("report.schema.json")

_HEADING_FIELDS = ("id", "kind", "path", "line", "title", "category", "family")
_RUN_LISTS = ("isolation", "faults", "omissions", "other_failures")
_ENUMERATED = frozenset({"state", "outcome", "standing", "type", "style"})
_MAKE_ONE = "Give a file that pytest wrote with --failuremap-report=PATH.json."


def render(report: Report) -> Iterator[str]:
    """A contract to a line, which keeps a large report small and quick to write."""
    yield _dumps(_head(report), indent=2).removesuffix("\n}") + ',\n  "contracts": ['
    for index, verdict in enumerate(report.verdicts):
        yield f"{',' if index else ''}\n    {_dumps(contract_to_json(verdict))}"
    yield "\n  ]\n}\n"


def _dumps(data: Any, indent: int | None = None) -> str:
    """ASCII that is safe to print in a CI log, where a runner obeys `##[`."""
    return json.dumps(data, indent=indent).replace("##[", "##\\u005b")


def _head(report: Report) -> dict[str, Any]:
    gate = report.gate and {
        "ref": report.gate.ref,
        "base": report.gate.base,
        "passed": report.gate.passed,
        "findings": [asdict(finding) for finding in report.findings()],
    }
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
            **{name: getattr(report, name) for name in _RUN_LISTS},
        },
        "timings": {"started": report.started, "seconds": report.seconds},
        "gate": gate,
    }


def contract_to_json(verdict: Verdict) -> dict[str, Any]:
    info = verdict.info
    return {
        **{name: getattr(info, name) for name in _HEADING_FIELDS},
        "state": verdict.state,
        "tally": verdict.tally,
        "checks": [_check_to_json(verdict, check_id) for check_id in info.check_ids],
        "exhibits": [exhibit_to_json(exhibit) for exhibit in info.exhibits],
    }


def _check_to_json(verdict: Verdict, check_id: CheckId) -> dict[str, Any]:
    result = verdict.results.get(check_id)
    where = {name: value for name, value in check_id._asdict().items() if value is not None}
    found = result_to_json(result) if result else {"outcome": "not-run"}
    # Someone's own kind may give the values themselves, and the schema promises text.
    values = {name: str(found[name]) for name in ("actual", "expected") if name in found}
    return {**where, **found, **values}


def is_report(path: Path) -> bool:
    try:
        with path.open("rb") as stream:
            return f'"format": "{REPORT_FORMAT}"'.encode() in stream.read(100)
    except OSError:
        return False


def read_reports(paths: Iterable[Path]) -> list[tuple[str, Report]]:
    """Each with its name. The status, states and counts are worked out afresh, not believed."""
    validator = Validator(load_schema(SCHEMA_PATH))
    return [(str(path), _read(path, validator)) for path in paths]


def _read(path: Path, validator: Validator) -> Report:
    try:
        return _from_json(_validated(_document(path), validator))
    except RecursionError:
        raise InputError("this is nested too deeply", _MAKE_ONE, place=str(path)) from None


def _validated(document: Document, validator: Validator) -> Any:
    """jsonschema takes milliseconds a contract, so it is first shown only one of each shape."""
    contracts = document.data.get("contracts")
    if isinstance(contracts, list):
        examples = list({_shape(contract): contract for contract in contracts}.values())
        sample = replace(document, data={**document.data, "contracts": examples})
        with suppress(InputError):  # raised again below, with the true place
            if validator.validate(sample) is sample:
                return document.data
    return validator.validate(document).data


def _shape(value: Any, key: str = "") -> Hashable:
    """All that the schema asks about a contract, or a part of one."""
    if isinstance(value, str):
        return value if key in _ENUMERATED else str
    if isinstance(value, dict):
        return tuple([(name, _shape(each, name)) for name, each in value.items()])
    if isinstance(value, list):
        return min(len(value), 3), frozenset(map(_shape, value))
    return type(value).__name__, key == "line" and isinstance(value, int) and value < 0


def _document(path: Path) -> Document:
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
    raise ValueError(f"{word} is not a number")


def _from_json(data: Mapping[str, Any]) -> Report:
    run, gate = data["run"], data["gate"]
    scope = {k: tuple(v) if isinstance(v, list) else v for k, v in data["scope"].items()}
    return Report(
        [_verdict_from_json(contract) for contract in data["contracts"]],
        gate and GateVerdict(gate["ref"], gate["base"], [Finding(**f) for f in gate["findings"]]),
        Scope(**scope),  # type: ignore[arg-type]
        Shard(int(run["shard"]["number"]), int(run["shard"]["of"])),
        corpus=run["corpus"],
        passed_over=run["passed_over"],
        **{name: run[name] for name in _RUN_LISTS},
        **data["timings"],
    )


def _verdict_from_json(data: Mapping[str, Any]) -> Verdict:
    check_ids, results = [], {}
    for check in data["checks"]:
        check_ids.append(CheckId(*map(check.get, CheckId._fields)))
        if check["outcome"] != "not-run":
            fields = {name: value for name, value in check.items() if name not in CheckId._fields}
            results[check_ids[-1]] = result_from_json(fields)
    exhibits = [exhibit_from_json(exhibit) for exhibit in data["exhibits"]]
    fields = {name: data[name] for name in _HEADING_FIELDS}
    return Verdict(ContractInfo(**fields, check_ids=check_ids, exhibits=exhibits), results)
