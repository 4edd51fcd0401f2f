"""Streams the samples file: once to check it, and again to score it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from pytest_failuremap._documents.reading import read_documents
from pytest_failuremap._files.access import Disk
from pytest_failuremap._model.document import Document
from pytest_failuremap._model.errors import InputError

_CODE_KEYS = ("solution", "completion")
_FORM = 'Each line is like {"task_id": "PG-001", "solution": "def solve(...): ..."}.'
FAULTS_KEPT = 10


class Sample(NamedTuple):
    """One line of the file. `text` is its code, or the reply that holds it."""

    task_id: str
    text: str
    fields: dict[str, Any]
    """The whole line, which its result keeps."""
    line: int


@dataclass
class Survey:
    """What a first reading of the whole file found."""

    count: int = 0
    first_lines: dict[str, int] = field(default_factory=dict)
    """Where each `task_id` is first named."""
    faults: list[InputError] = field(default_factory=list)
    """The first few, by line. `fault_count` counts them all."""
    fault_count: int = 0

    def add_fault(self, fault: InputError) -> None:
        self.fault_count += 1
        self.faults.append(fault)
        self.faults.sort(key=lambda error: error.line)
        del self.faults[FAULTS_KEPT:]


def survey_samples(path: Path, place: str) -> Survey:
    """Read the whole file, and note its faults and the cases that it names."""
    survey = Survey()
    for sample in _samples_or_faults(path, place):
        if isinstance(sample, InputError):
            survey.add_fault(sample)
        else:
            survey.count += 1
            survey.first_lines.setdefault(sample.task_id, sample.line)
    if not survey.count and not survey.faults:
        raise InputError("there are no samples in it", _FORM, place=place)
    return survey


def read_samples(path: Path, place: str) -> Iterator[Sample]:
    """Yield the samples. Raises InputError at the first fault."""
    for sample in _samples_or_faults(path, place):
        if isinstance(sample, InputError):
            raise sample
        yield sample


def _samples_or_faults(path: Path, place: str) -> Iterator[Sample | InputError]:
    """Yield each line's sample or fault. `place` is the file's name in messages."""
    if path.exists() and not path.is_file():
        raise InputError("this is not a file", "Samples are read twice, so save them.", place=place)
    for document in read_documents(Disk(), path, place):
        if not isinstance(document, InputError):
            yield _parse_sample(document)
        elif document.place != place:
            # The fault is in one line. The reader's remedy for that is meant for contracts.
            remedy = "Mend or remove that line."
            yield InputError(document.problem, remedy, place=document.place, line=document.line)
        else:
            yield document


def _parse_sample(document: Document) -> Sample | InputError:
    fields = document.data
    if document.defect:
        return document.defect
    if not isinstance(fields, dict):
        return document.error("a sample must be an object", _FORM)
    if type(fields.get("task_id")) not in (str, int):
        return document.error("this sample has no `task_id`", _FORM)
    given = [fields[key] for key in _CODE_KEYS if fields.get(key) is not None]
    if not given or not all(isinstance(text, str) for text in given):
        return document.error("this sample has no `solution` or `completion` as text", _FORM)
    text = given[0] or given[-1]  # `completion` counts if `solution` is empty
    return Sample(str(fields["task_id"]), text, fields, document.line)
