"""Carries results on pytest's test reports, from the process that judges to the one that reports.

A parcel is plain ASCII JSON: anything else can kill an xdist worker and lose the result.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass

from pytest_failuremap._model.check_id import CheckId
from pytest_failuremap._model.result import Result, result_from_json, result_to_json
from pytest_failuremap._model.verdict import ContractInfo, info_from_json, info_to_json

_encode = json.JSONEncoder(allow_nan=False, separators=(",", ":")).encode


@dataclass(frozen=True)
class Parcel:
    """The results of one item."""

    contract: tuple[str, str]
    """The path and id of the contract that they belong to."""
    results: Mapping[CheckId, Result]
    info: ContractInfo | None
    """The contract's description. None if this process has already sent it."""

    def pack(self) -> str:
        """Write it as JSON. Raises TypeError or ValueError if a result is not JSON data."""
        results = []
        for check_id, result in self.results.items():
            fields = result_to_json(result)
            if result._uses:
                fields["_uses"] = result._uses
            results.append([check_id, fields])
        info = info_to_json(self.info) if self.info else None
        return _encode({"of": self.contract, "results": results, "info": info})

    @classmethod
    def unpack(cls, text: str) -> Parcel:
        data = json.loads(text)
        results = {}
        for id_fields, result_fields in data["results"]:
            results[CheckId(*id_fields)] = result_from_json(result_fields)
        info = info_from_json(data["info"]) if data["info"] else None
        path, contract_id = data["of"]
        return cls((path, contract_id), results, info)


def brief(result: Result) -> Result:
    """Cut a result down to what the summary and the gate need."""
    message = ""
    if result.outcome != "passed" or result.caught:
        message = result.message
    remedies = []
    if result.outcome == "failed":
        remedies = [row for row in result.details if row[0] == "remedy"]
    return Result(
        result.outcome,
        message,
        remedies,
        status=result.status,
        tally=result.tally,
        caught=result.caught,
        warning=result.warning,
        reads=result.reads,
        imports=result.imports,
        _uses=result._uses,
    )
