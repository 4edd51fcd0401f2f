"""How samples are judged: the options that the command and `Scorer` share."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings
from pytest_failuremap._source.parsing import PARSE_ERRORS, parse

MOST_PROBES = 1000


@dataclass(frozen=True)
class ScoringOptions:
    """The choices that can change a result, apart from the limits."""

    seal: bool = True
    """Run each sample in another process than the checks."""
    first_failure: bool = False
    """Stop a sample at its first failed check."""
    as_written: bool = False
    """Run a sample's text as it is, without looking for the code in it."""
    probe: int = 0
    """How many made-up calls each sample is compared with the known repair on, at most."""
    preamble: str = ""
    """Code that runs before each sample."""


@dataclass(frozen=True)
class ScoringConfig:
    """All that an engine needs, here or on a cluster's workers."""

    settings: Settings
    options: ScoringOptions
    case_files: tuple[str, ...]
    hidden: tuple[str, ...]
    """Files and folders that hold answers, besides the `case_files`. No sample may read either."""

    @property
    def isolation_level(self) -> str:
        """`sandbox`, or `process` if the user chose that. Raises InputError for `none`."""
        if self.settings.isolation == "none":
            remedy = "Use --isolation=sandbox, or --isolation=process for samples that you trust."
            raise InputError("samples are never run without isolation", remedy)
        return "process" if self.settings.isolation == "process" else "sandbox"


def read_preamble(path: Path, context: Context) -> str:
    """Return the code in a preamble's file. Raises InputError unless it is there, and compiles."""
    place = context.show(path)
    source = context.read_text(path)
    if source is None:
        raise InputError("there is no such file", "Check the preamble's path.", place=place)
    try:
        compile(parse(source), place, "exec", dont_inherit=True)
    except PARSE_ERRORS as error:
        problem = f"the preamble does not compile: {getattr(error, 'msg', error)}"
        line = getattr(error, "lineno", None) or 1
        raise InputError(problem, "Mend it.", place=f"{place}:{line}") from None
    return source
