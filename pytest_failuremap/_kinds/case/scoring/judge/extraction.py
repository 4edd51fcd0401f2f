"""Finds the code that is to run for each sample. A sample's text is parsed only in the sandbox."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from pytest_failuremap._isolation.job import Job
from pytest_failuremap._kinds.case.scoring.child.payloads import ExtractionPayload, TextToExtract
from pytest_failuremap._kinds.case.scoring.child.reply.extract import plain_code
from pytest_failuremap._kinds.case.scoring.child.reply.syntax import is_indented
from pytest_failuremap._kinds.case.scoring.task import ScoringTask
from pytest_failuremap._project.context import Context

from .client import CHILD_PACKAGE


def as_written(text: str, task: ScoringTask) -> str:
    """Return the text as it is, or if it is indented, put under the task's prompt or `def` line."""
    return task.head + text if is_indented(text) else text


def likely_codes(texts: Sequence[str], task: ScoringTask, context: Context) -> list[str]:
    """Return each text's code. What looks like plain code is taken on trust, to save a job.

    If it then does not compile, the caller must ask `extracted_codes`.
    """
    codes: dict[int, str] = {}
    replies: dict[int, TextToExtract] = {}
    for index, text in enumerate(texts):
        code = plain_code(text, task.entry, task.head)
        if code is None:
            replies[index] = TextToExtract(text=text, exit_line=None)
        else:
            codes[index] = code
    codes.update(extracted_codes(replies, task, context))
    return [codes[index] for index in range(len(texts))]


def extracted_codes(
    samples: Mapping[int, TextToExtract], task: ScoringTask, context: Context
) -> dict[int, str]:
    """Find each sample's code in a sandboxed job, and return it under the sample's key."""
    texts = list(samples.values())
    codes: list[str] = []
    while len(codes) < len(texts):
        payload = ExtractionPayload(samples=texts[len(codes) :], entry=task.entry, head=task.head)
        job = Job(f"{CHILD_PACKAGE}.reply.extract", payload, context.import_roots)
        codes += context.runner().run(job).events
        if len(codes) < len(texts):
            # The next text crashed or hung the job. It is judged as it is, and the rest resent.
            codes.append(texts[len(codes)]["text"])
    return dict(zip(samples, codes, strict=True))
