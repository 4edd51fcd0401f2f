"""What `failuremap show` and the reports show of a regression contract."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from pytest_failuremap._model.exhibits import Code, Exhibit, Table, Text

from .spec import BROKEN, RegressionSpec


def describe(spec: RegressionSpec) -> Iterator[Exhibit]:
    """Yield the description, the tests, and each diff with its old code."""
    description = spec.document.data.get("description", "").strip()
    if description:
        yield Text("Description", description)
    yield Code("Tests", "\n".join(spec.tests))
    for bug in spec.bugs.values():
        title = "The diff that puts the bug back" if bug.name == BROKEN else f"Attempt `{bug.name}`"
        if bug.fails_with:
            title += f", which fails with {' or '.join(bug.fails_with)}"
        yield Code(title, bug.text, "diff")
        for path, source in bug.old_code.items():
            yield Code(f"Old code around `{bug.name}`, in {path}", source, "python")


def stage_column(stage: str, words: Mapping[str, str]) -> Table:
    """Make one column of the table of tests by stages, from each test's word.

    The page joins the columns of a contract's results.
    """
    return Table("Tests by stages", ("test", stage), list(words.items()))
