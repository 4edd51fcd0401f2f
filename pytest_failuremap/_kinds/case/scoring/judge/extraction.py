"""Finds the code that is to run for each sample. A sample's text is parsed only in the sandbox."""

from __future__ import annotations

from collections.abc import Sequence

from pytest_failuremap._isolation.job import Job
from pytest_failuremap._kinds.case.scoring.child.reply.extract import plain_code
from pytest_failuremap._kinds.case.scoring.child.reply.syntax import is_indented
from pytest_failuremap._kinds.case.scoring.task import ScoringTask
from pytest_failuremap._project.context import Context

from .client import CHILD_PACKAGE


def as_written(text: str, task: ScoringTask) -> str:
    """The text as it is. An indented one still continues the prompt or the signature."""
    return task.head + text if is_indented(text) else text


def likely_codes(texts: Sequence[str], task: ScoringTask, context: Context) -> list[str]:
    """Each text's code. Plain code is taken on trust, which is right if it then compiles."""
    codes = [plain_code(text, task.entry, task.head) for text in texts]
    replies = [text for text, code in zip(texts, codes, strict=True) if code is None]
    extracted = iter(extracted_codes(replies, task, context))
    return [next(extracted) if code is None else code for code in codes]


def extracted_codes(texts: Sequence[str], task: ScoringTask, context: Context) -> list[str]:
    """The code that each text gives as its final answer."""
    return _each_in_a_job("replies", [(text, task.entry, task.head) for text in texts], context)


def codes_without_exits(
    exited: Sequence[tuple[str, int]], task: ScoringTask, context: Context
) -> list[str]:
    """Each code without the driver, such as `unittest.main()`, that exited at the given line."""
    return _each_in_a_job("exited", [(code, task.entry, line) for code, line in exited], context)


def _each_in_a_job(
    key: str, items: Sequence[tuple[str, str, object]], context: Context
) -> list[str]:
    codes: list[str] = []
    while len(codes) < len(items):
        payload = {key: items[len(codes) :]}
        job = Job(f"{CHILD_PACKAGE}.reply.extract", payload, context.import_roots)
        codes += context.runner().run(job).events
        if len(codes) < len(items):
            codes.append(items[len(codes)][0])  # it ended the process, so judge it as it is
    return codes
