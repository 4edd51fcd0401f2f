"""Words a run's summary for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pytest_failuremap._model.text import clip, one_line, plural, table_lines

_ROWS_SHOWN = 20
_REASONS_SHOWN = 5
_MISSING = {
    "package": (
        "a package that is not installed",
        "If samples may use it, install it and score them again with --overwrite.",
    ),
    "withheld": (
        "something that the seal withholds",
        "If samples may use it, put a name in backticks in the case's `contract`, "
        "or import a module in its `setup`.",
    ),
}


def summary_lines(summary: Mapping[str, Any]) -> list[str]:
    attempted = f"{summary['cases_attempted']:,} of {plural(summary['cases'], 'case')} attempted"
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary["statuses"].items())
    lines = [f"{attempted}, with {plural(summary['samples'], 'sample')}: {statuses}", ""]
    for k, value in summary["pass_at_k"].items():
        reason = summary["unavailable"].get(k)
        lines.append(f"pass@{k} is unavailable: {reason}" if reason else f"pass@{k}  {value:.4f}")
    lines += _table("category", summary["by_category"])
    lines += _table("family", summary["by_family"])
    lines += _missing(summary["missing"])
    if "suspect" in summary:
        lines += _suspect(summary)
    lines += _unjudged(summary)
    return [*map(one_line, lines), ""]


def _table(title: str, groups: Mapping[str, Any]) -> Iterator[str]:
    if len(groups) < 2:
        return
    if len(groups) > _ROWS_SHOWN:
        yield from ("", f"For pass@k by {title} ({len(groups):,} rows), see --summary=FILE.")
        return
    ks = next(iter(groups.values()))["pass_at_k"]
    rows = [[title, "cases", "samples", *(f"pass@{k}" for k in ks)]]
    for name, group in groups.items():
        rates = ("-" if rate is None else f"{rate:.4f}" for rate in group["pass_at_k"].values())
        counts = f"{group['cases_attempted']:,}", f"{group['samples']:,}"
        rows.append([clip(one_line(name), 60), *counts, *rates])
    yield ""
    yield from table_lines(rows, numbers=True)


def _missing(missing: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    for kind, (what, remedy) in _MISSING.items():
        if counts := missing[kind]:
            names = [f"{name} ({count:,})" for name, count in counts.items()]
            if len(names) > _REASONS_SHOWN:
                names[_REASONS_SHOWN:] = ["..."]
            yield ""
            yield f"{plural(sum(counts.values()), 'sample')} failed on {what}: {', '.join(names)}"
            yield f"  {remedy}"


def _suspect(summary: Mapping[str, Any]) -> Iterator[str]:
    suspects, unprobed = summary["suspect"], summary["samples_unprobed"]
    probed = plural(summary["samples_passed"] - unprobed, "passing sample")
    yield ""
    yield f"{len(suspects):,} suspect, of {probed} probed (agreement under one half)"
    for suspect in suspects[:_REASONS_SHOWN]:
        yield f"  line {suspect['line']}: {suspect['task_id']} agrees on {suspect['agreement']:.0%}"
    if len(suspects) > _REASONS_SHOWN:
        yield f"  and {len(suspects) - _REASONS_SHOWN:,} more: see --summary=FILE"
    if unprobed:
        count = plural(unprobed, "passing sample")
        yield f"{count} could not be probed: no known repair, or no arguments to vary."


def _unjudged(summary: Mapping[str, Any]) -> Iterator[str]:
    cases = summary["unjudged"]
    if not cases:
        return
    count = plural(summary["samples"] - summary["samples_judged"], "sample")
    judged = plural(summary["cases_judged"], "case")
    yield ""
    yield f"{count} could not be judged. pass@k leaves them out, and covers {judged}:"
    for task_id, fault in list(cases.items())[:_REASONS_SHOWN]:
        yield f"  {task_id} {fault['status']}: {fault['message']}"
    if len(cases) > _REASONS_SHOWN:
        yield f"  and {plural(len(cases) - _REASONS_SHOWN, 'more case')}"
